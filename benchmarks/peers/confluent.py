"""A worker on confluent-kafka."""

import json
import sys

from confluent_kafka import Consumer, KafkaError, Message, Producer

from benchmarks.peers import BATCH
from benchmarks.peers.classifiers import answer, load

READING = {"fetch.queue.backoff.ms": 10}  # The default of a second stalls a fast consumer.
WRITING = {"enable.idempotence": True, "delivery.report.only.error": True}


def give_up(error: KafkaError, message: Message) -> None:
    """A flush returns normally after a failed write, so the failure must stop the commit."""
    sys.exit(f"A result was not written: {error}")


def main(model: str, brokers: str, group: str, requests: str, results: str) -> None:
    classify = load(model)
    member = {"group.id": group, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
    consumer = Consumer({"bootstrap.servers": brokers, **member, **READING})
    producer = Producer({"bootstrap.servers": brokers, "on_delivery": give_up, **WRITING})
    consumer.subscribe([requests])
    while True:
        if not (messages := [each for each in consumer.consume(BATCH, 0.1) if not each.error()]):
            continue
        answers = answer(classify, [json.loads(message.value()) for message in messages])
        for message, result in zip(messages, answers, strict=True):
            producer.produce(results, json.dumps(result), message.key())
        producer.flush()
        consumer.commit(asynchronous=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
