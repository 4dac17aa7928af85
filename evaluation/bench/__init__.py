"""What `judder bench` times. It needs no servers."""
