"""Fixtures for real Kafka. `python -m tests.support.kafka` runs a broker on 127.0.0.1:9092.

A test typically reads:

    def test_labels(pipeline, store):
        pipeline.produce([{"id": "1", "text": "refund"}, Record(b"broken", key=b"k")])
        worker = pipeline.worker(store, "--client", "librdkafka")
        assert pipeline.read(pipeline.results, 1)[0].json["id"] == "1"
"""

import contextlib
import signal
import sys
import tempfile

import pytest

from tests.support.cluster import Cluster, KafkaUnavailable, jars
from tests.support.pipeline import Pipeline
from tests.support.requirements import unavailable


@pytest.fixture(scope="session")
def kafka_jars():
    """For a test that runs a `Cluster` of its own, in order to kill it."""
    try:
        return jars()
    except KafkaUnavailable as reason:
        unavailable(str(reason))


@pytest.fixture(scope="session")
def kafka(kafka_jars, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("kafka"), secure=True) as cluster:
        yield cluster


@pytest.fixture
def pipeline(kafka, tmp_path):
    with Pipeline(kafka.brokers, tmp_path) as pipeline:
        yield pipeline


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as folder,
        Cluster(folder, port=9092, java=()) as cluster,
    ):
        print(f"Kafka is listening on {cluster.brokers}. Ctrl-C stops it.", flush=True)
        signal.pause()


if __name__ == "__main__":
    try:
        main()
    except KafkaUnavailable as reason:
        sys.exit(f"Error: {reason}")
