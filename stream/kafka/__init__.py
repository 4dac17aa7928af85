"""The worker: its Faust app, and what it reads from Kafka and writes to it."""
