"""What the API, the pages and the command line ask of a running system."""
