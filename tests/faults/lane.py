"""One group of workers under test: its topics, its stream of requests, and a concurrent reader."""

import json
import random
import threading
from contextlib import ExitStack

from confluent_kafka import KafkaException, Producer, TopicPartition

from tests.faults.ledger import Ledger
from tests.support.cluster import wait_until
from tests.support.pipeline import Pipeline, Record

SESSION_TIMEOUT = 4
BAD = (b'{"text": "cut o', b"[1, 2]", b'{"no": "text"}', b"[" * 2000, b'{"text": "\xff"}')
KEYS = 500


class Lane(ExitStack):
    def __init__(self, brokers, folder, store, rows, *, client, delivery, batch_size, seed):
        super().__init__()
        self.name = f"{client}, {delivery}"
        self.random = random.Random(f"{seed} {self.name}")
        self.pipeline = pipeline = self.enter_context(Pipeline(brokers, folder, partitions=6))
        self._store, self._rows = store, rows
        self._flags = ["--client", client, "--delivery", delivery, "--start", "earliest"]
        self._flags += ["--session-timeout", SESSION_TIMEOUT, "--transaction-timeout", 5]
        self._flags += ["--batch-size", batch_size, "--connect-timeout", 30]
        queues = [pipeline.topic(name) for name in ("team", "rest", "review")]
        self._flags += ["--route", f"{rows[0]['queue']}={queues[0]}"]
        self._flags += ["--default-topic", queues[1], "--review-topic", queues[2]]
        self.ledger = Ledger(pipeline, queues, exactly_once=delivery == "exactly-once")
        self.workers = []
        self.watched = {topic: [] for topic in self.ledger.topics}

        self._failures = failures = []
        feeding = {"enable.idempotence": True, "partitioner": "murmur2_random"}
        feeding |= {"linger.ms": 10_000, "delivery.report.only.error": True}  # A burst goes whole.
        feeding["on_delivery"] = lambda error, _: failures.append(error)
        self._producer = Producer(pipeline.config | feeding)
        self._inputs = pipeline.partitions(pipeline.requests)
        self._offsets = self.enter_context(pipeline.consumer())
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[done])
        watcher.start()
        self.callback(watcher.join)
        self.callback(done.set)

    def add_worker(self):
        self.workers.append(self.pipeline.worker(self._store, *self._flags))

    def take_worker(self):
        return self.workers.pop(self.random.randrange(len(self.workers)))

    def feed(self, count):
        """Send a burst, of which one request in fifty is bad and one in fifty a tombstone."""
        for kind in self.random.choices(["ticket", "bad", "tombstone"], [48, 1, 1], k=count):
            number = self.ledger.enter(kind)
            row = self.random.choice(self._rows)
            ticket = json.dumps({"id": number, "subject": row["subject"], "body": row["body"]})
            value = {"ticket": ticket, "bad": self.random.choice(BAD), "tombstone": None}[kind]
            key = f"customer-{self.random.randrange(KEYS)}"
            self._producer.produce(self.pipeline.requests, value, key, headers={"n": str(number)})
        assert self._producer.flush(120) == 0
        assert not self._failures

    def backlog(self):
        """The requests that are not committed, or None while the group has no coordinator."""
        for worker in self.workers:
            assert worker.process.poll() is None, (
                f"{self.name}: a worker died\n{worker.log[-3000:]}"
            )
        try:
            committed = self._offsets.committed(self._inputs, 10)
        except KafkaException:
            return None
        return len(self.ledger.kinds) - sum(max(each.offset, 0) for each in committed)

    def settle(self):
        """Wait until every worker is ready and every request is committed."""
        for worker in self.workers:
            worker.ready()
        caught_up = f"{self.name} to catch up, see the logs in {self.pipeline.folder}"
        wait_until(lambda: self.backlog() == 0, 180, caught_up)

    def counters(self):
        names = ("requests", "results", "dead_letters", "skips")
        return [sum(w.metric(f"triagist_{name}_total") for w in self.workers) for name in names]

    def _watch(self, done):
        places = [place for topic in self.watched for place in self.pipeline.partitions(topic)]
        with self.pipeline.consumer({"fetch.wait.max.ms": 250}) as consumer:
            consumer.assign([TopicPartition(each.topic, each.partition, 0) for each in places])
            while not done.is_set():
                for message in consumer.consume(10_000, 0.2):
                    if not message.error():
                        entry = self.ledger.entry(message.topic(), Record.of(message))
                        self.watched[message.topic()].append(entry)
