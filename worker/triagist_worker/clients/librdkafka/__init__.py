"""The client interface on confluent-kafka, which wraps librdkafka."""

from triagist_worker.clients.librdkafka.queries import Admin as admin
from triagist_worker.clients.librdkafka.reading import Consumer as consumer
from triagist_worker.clients.librdkafka.writing import Producer as producer

__all__ = ["admin", "consumer", "producer"]
