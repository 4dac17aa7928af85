"""From a file to windows: its clock and channels, and plans of several files."""
