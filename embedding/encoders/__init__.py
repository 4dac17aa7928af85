"""The encoders and their files."""
