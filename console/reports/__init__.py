"""What `inspect` and `replay` tell people, in the terminal or as one HTML file."""
