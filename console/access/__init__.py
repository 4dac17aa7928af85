"""Who may do what, and the limits on a request."""
