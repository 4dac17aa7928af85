"""What is remembered of each motor. This is the only stage that writes."""
