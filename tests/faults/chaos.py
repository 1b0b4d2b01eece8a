"""The same seeded series of faults, dealt at the same time to each client in each delivery mode.

The seed fixes the requests, the faults and their victims. Where a fault lands is up to the clock.
"""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice, product

from tests.faults.lane import SESSION_TIMEOUT, Lane
from tests.support.cluster import wait_until

WORKERS = 3
BATCHES_A_BURST = 40
"""Enough that each worker is still inside one of them when a fault lands."""


def kill_one(lane):
    lane.take_worker().stop(signal.SIGKILL)
    lane.add_worker()


def kill_all(lane):
    count = len(lane.workers)
    for worker in lane.workers:
        worker.process.kill()
    lane.workers.clear()
    for _ in range(min(count, WORKERS)):
        lane.add_worker()


def freeze(lane):
    """The others take over its partitions, and it wakes with a batch that is no longer its own."""
    frozen = lane.random.choice(lane.workers).process
    frozen.send_signal(signal.SIGSTOP)
    time.sleep(SESSION_TIMEOUT + lane.random.uniform(0.5, 3))
    frozen.send_signal(signal.SIGCONT)


def add(lane):
    lane.add_worker()


def remove(lane):
    worker = lane.take_worker().ready()
    assert worker.stop() == 0, worker.log[-3000:]
    if len(lane.workers) < 2:
        lane.add_worker()


KILL_BROKER = "kill_broker"
FAULTS = (kill_one, freeze, add, remove, KILL_BROKER, kill_all)


def run(cluster, folder, store, rows, *, requests, faults, seed, say=lambda line: None):
    """Returns, for each lane by name, its figures and how it broke the guarantee."""
    chance = random.Random(seed)
    plan = list(islice(cycle(FAULTS), faults))
    chance.shuffle(plan)
    burst = requests // (faults + 1)
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        lanes = []
        for client, delivery in product(
            ["kafka-python", "librdkafka"], ["at-least-once", "exactly-once"]
        ):
            mode = {"client": client, "delivery": delivery, "batch_size": burst // BATCHES_A_BURST}
            lanes.append(
                stack.enter_context(Lane(cluster.brokers, folder, store, rows, seed=seed, **mode))
            )

        def each(step, *arguments):
            return list(pool.map(lambda lane: step(lane, *arguments), lanes))

        for _ in range(WORKERS):
            each(add)
        for number, fault in enumerate(plan, 1):
            say(f"Fault {number} of {faults}: {getattr(fault, '__name__', fault)}")
            # In a long run, every third fault lands on a group still reeling from the last.
            if calm := number <= len(FAULTS) or number % 3 > 0:
                each(Lane.settle)
            if fault is KILL_BROKER:
                each(_load, burst, calm)
                node = chance.choice(cluster.nodes)
                cluster.kill(node)
                time.sleep(chance.uniform(0, 5))
                cluster.start(node)
            else:
                each(_strike, fault, burst, calm)
        each(Lane.settle)
        verdicts = each(_finish, requests - burst * faults)
        return {lane.name: verdict for lane, verdict in zip(lanes, verdicts, strict=True)}


def _load(lane, burst, calm):
    """Send a burst. A calm group is then caught at work: just after its first commit."""
    lane.feed(burst)
    deadline = time.monotonic() + 30
    while calm and lane.backlog() == burst and time.monotonic() < deadline:
        time.sleep(0.01)


def _strike(lane, fault, burst, calm):
    _load(lane, burst, calm)
    fault(lane)


def _finish(lane, count):
    ledger = lane.ledger
    # A killed worker takes its counters with it, so they are checked over a last, calm burst.
    time.sleep(1)
    before, start = lane.counters(), len(ledger.kinds)
    lane.feed(count)
    lane.settle()
    sent = [count, *map(ledger.kinds[start:].count, ("ticket", "bad", "tombstone"))]
    expected = [earlier + more for earlier, more in zip(before, sent, strict=True)]
    wait_until(lambda: lane.counters() == expected, 30, f"{lane.name}: counters of {expected}")
    for worker in lane.workers:
        worker.process.terminate()
    assert [worker.process.wait(60) for worker in lane.workers] == [0] * len(lane.workers)

    final = {
        topic: [ledger.entry(topic, record) for record in lane.pipeline.read(topic, timeout=300)]
        for topic in ledger.topics
    }
    wait_until(lambda: all(len(lane.watched[topic]) >= len(final[topic]) for topic in final))
    figures, breaches = ledger.audit(final)
    breaches += [f"{breach} for the concurrent reader" for breach in ledger.audit(lane.watched)[1]]
    figures.update(requests=len(ledger.kinds), skips=ledger.kinds.count("tombstone"))
    return figures, breaches
