"""Lag and the brokers' state, measured beside the loop so that they show while it is blocked."""

import logging
import threading

from triagist.errors import TriagistError
from triagist_worker.clients.interface import LATEST, Admin
from triagist_worker.metrics import Metrics
from triagist_worker.progress import Progress

log = logging.getLogger(__name__)

EVERY_SECONDS = 2.0


def watch_lag(
    admin: Admin, topic: str, progress: Progress, metrics: Metrics, stopping: threading.Event
) -> None:
    """Blocks until `stopping` is set. A worker that holds no partitions asks about `topic`."""
    up = True
    metrics.broker_up.set(up)
    while not stopping.wait(EVERY_SECONDS):
        was_up = up
        try:
            if not (ends := admin.offsets(list(progress.committed), LATEST)):
                admin.partitions(topic)
        except TriagistError as error:
            up = False
            if was_up and not stopping.is_set():
                log.warning("Kafka is not answering, so the worker waits. %s", error)
        else:
            up, committed = True, progress.committed
            metrics.set_lag({p: max(ends[p] - committed[p], 0) for p in ends if p in committed})
            if not was_up:
                log.info("Kafka is answering again.")
        metrics.broker_up.set(up)
