"""Moving signal: the wire format, the producer, the worker, the embedded runner and the bridge."""

from .client import wire
from .client.cluster import Kafka
from .client.producer import DeliveryFailed, Producer

__all__ = ["DeliveryFailed", "Kafka", "Producer", "wire"]
