"""Real servers and real Judder processes on loopback, for tests and benchmarks."""

from .process import JUDDER, JudderProcess, Missing, Process, free_port, program, wait_for
from .servers import KafkaServer, RedisServer, SentinelServer

__all__ = [
    "JUDDER",
    "JudderProcess",
    "KafkaServer",
    "Missing",
    "Process",
    "RedisServer",
    "SentinelServer",
    "free_port",
    "program",
    "wait_for",
]
