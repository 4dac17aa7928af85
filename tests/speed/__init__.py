"""Benchmarks, all on simulated signal. `make bench` runs them."""
