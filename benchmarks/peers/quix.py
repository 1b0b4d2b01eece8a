"""A worker on Quix Streams.

`apply` would call the model once for each ticket, which is many times slower. A sink gets all the
tickets of a checkpoint, and their offsets are committed only when its `flush` has returned.
"""

import sys
from typing import Any

from quixstreams import Application
from quixstreams.sinks import BaseSink

from benchmarks.peers import BATCH
from benchmarks.peers.classifiers import Classifier, answer, load
from benchmarks.peers.confluent import READING, WRITING, give_up


class Results(BaseSink):
    def __init__(self, app: Application, classify: Classifier, topic: str) -> None:
        super().__init__()
        self._producer = app.get_producer()
        self._classify = classify
        self._topic = app.topic(topic)
        self._waiting: list[tuple[bytes, dict[str, str]]] = []

    def add(self, value: dict[str, str], key: bytes, *_: Any, **__: Any) -> None:
        self._waiting.append((key, value))

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        answers = answer(self._classify, [ticket for _, ticket in waiting])
        for (key, _), result in zip(waiting, answers, strict=True):
            message = self._topic.serialize(key, result)
            self._producer.produce(
                self._topic.name, message.value, message.key, on_delivery=give_up
            )
        self._producer.flush()


def main(model: str, brokers: str, group: str, requests: str, results: str) -> None:
    app = Application(
        brokers,
        consumer_group=group,
        auto_offset_reset="earliest",
        commit_every=BATCH,
        consumer_extra_config=READING,
        producer_extra_config=WRITING,
        loglevel="WARNING",
    )
    app.dataframe(app.topic(requests)).sink(Results(app, load(model), results))
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
