"""Signal from other protocols."""
