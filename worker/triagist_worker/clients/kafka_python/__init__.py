"""The client interface on kafka-python."""

from triagist_worker.clients.kafka_python.queries import Admin as admin
from triagist_worker.clients.kafka_python.reading import Consumer as consumer
from triagist_worker.clients.kafka_python.writing import Producer as producer

__all__ = ["admin", "consumer", "producer"]
