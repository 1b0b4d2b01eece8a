import time
from collections.abc import Collection, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor

from triagist_worker.clients.interface import (
    FETCH_BYTES,
    FETCH_WAIT_MS,
    Interrupted,
    Member,
    Offsets,
    Partition,
    Polled,
)
from triagist_worker.clients.kafka_python.library import at_offsets, attempt, build
from triagist_worker.clients.settings import ConnectionSettings
from triagist_worker.records import Batch

_FIELDS = ("topic", "partition", "offset", "timestamp", "key", "value", "headers")
_POSITIONS_EVERY = 0.4


class Consumer:
    def __init__(self, settings: ConnectionSettings, member: Member | None = None) -> None:
        self._timeout_ms = settings.connect_timeout * 1000
        config: dict[str, Any] = {
            "partition_assignment_strategy": [CooperativeStickyAssignor],
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "isolation_level": "read_committed",
            "fetch_max_wait_ms": FETCH_WAIT_MS,
            "fetch_max_bytes": FETCH_BYTES,
        }
        if member:
            config["group_id"] = member.group
            config["group_instance_id"] = member.instance_id
            config["session_timeout_ms"] = int(member.session_timeout * 1000)
            config["heartbeat_interval_ms"] = member.heartbeat_ms
        self._consumer = build(KafkaConsumer, settings, config)
        self._standing = self._standing_now()
        self._positions_due = 0.0

    def subscribe(self, topics: Sequence[str]) -> None:
        self._consumer.subscribe(list(topics))

    def assign(self, offsets: Offsets) -> None:
        self._consumer.assign(list(at_offsets(offsets)))
        self.seek(offsets)
        self._standing = self._standing_now()

    def _standing_now(self) -> tuple[Any, set[TopicPartition]]:
        # A listener would not do: it hears nothing when a member is dropped while it rejoins and
        # then gets the same partitions back, although others may have read them in between.
        return self._consumer.group_metadata(), self._consumer.assignment()

    def poll(self, limit: int, timeout: float) -> Polled:
        with attempt("read"):
            fetched = self._consumer.poll(timeout_ms=timeout * 1000, max_records=limit)
            reached = {tuple(p): records[-1].offset + 1 for p, records in fetched.items()}
            before, self._standing = self._standing, self._standing_now()
            rebalanced = before != self._standing
            if not rebalanced and time.monotonic() > self._positions_due:
                self._positions_due = time.monotonic() + _POSITIONS_EVERY
                for partition in self._standing[1]:
                    if (position := self._consumer.position(partition, timeout_ms=0)) is not None:
                        reached[tuple(partition)] = position
        records = list(chain.from_iterable(fetched.values()))
        batch = Batch(*(list(map(attrgetter(field), records)) for field in _FIELDS))
        return Polled(batch, reached, rebalanced)

    def held(self) -> list[Partition]:
        return sorted(map(tuple, self._consumer.assignment()))

    def seek(self, offsets: Offsets) -> None:
        for partition, offset in offsets.items():
            self._consumer.seek(TopicPartition(*partition), offset)

    def committed(self, partitions: Collection[Partition]) -> Offsets:
        with attempt("read the committed offsets"):
            found = {
                partition: self._consumer.committed(
                    TopicPartition(*partition), timeout_ms=self._timeout_ms
                )
                for partition in partitions
            }
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def commit(self, offsets: Offsets) -> None:
        # This library rejoins only inside a poll that returns no records, so a rebalance waits.
        with attempt("commit offsets"):
            self._consumer.commit(at_offsets(offsets), timeout_ms=self._timeout_ms)

    def membership(self) -> Any:
        metadata = self._consumer.group_metadata()
        # A dropped member's id is blank, and brokers do not fence a transaction that has no id.
        if not metadata.member_id or metadata != self._standing[0]:
            raise Interrupted("The group has dropped this worker")
        return metadata

    def close(self) -> None:
        with attempt("leave the group"):
            self._consumer.close(autocommit=False, timeout_ms=self._timeout_ms)
