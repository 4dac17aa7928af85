"""Moving signal: the wire format, the producer, the worker, the embedded runner and the bridge."""

from .kafka import Kafka
from .producer import DeliveryFailed, Producer

__all__ = ["DeliveryFailed", "Kafka", "Producer"]
