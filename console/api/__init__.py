"""The HTTP API: questions, decisions, signal and metrics."""
