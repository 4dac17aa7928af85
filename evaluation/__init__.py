"""Protocols, comparison methods and benchmarks."""
