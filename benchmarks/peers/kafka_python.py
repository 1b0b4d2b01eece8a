"""A worker on kafka-python."""

import json
import sys

from kafka import KafkaConsumer, KafkaProducer

from benchmarks.peers import BATCH
from benchmarks.peers.classifiers import answer, load


def main(model: str, brokers: str, group: str, requests: str, results: str) -> None:
    classify = load(model)
    consumer = KafkaConsumer(
        requests,
        bootstrap_servers=brokers,
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        max_poll_records=BATCH,
    )
    producer = KafkaProducer(
        bootstrap_servers=brokers, enable_idempotence=True, linger_ms=50, batch_size=2**18
    )
    while True:
        if not (records := [each for part in consumer.poll(1000).values() for each in part]):
            continue
        answers = answer(classify, [json.loads(record.value) for record in records])
        writes = [
            producer.send(results, json.dumps(result).encode(), record.key)
            for record, result in zip(records, answers, strict=True)
        ]
        producer.flush()
        if not all(write.succeeded() for write in writes):
            sys.exit("A result was not written.")
        consumer.commit()


if __name__ == "__main__":
    main(*sys.argv[1:])
