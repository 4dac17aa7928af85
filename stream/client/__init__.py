"""What a gateway needs: the wire format, and ways to send. It does not load torch."""
