"""Is this window normal for this motor? Sensor checks, learning, and the gate itself."""
