"""Worker processes on real Kafka, with tickets flowing while the store changes."""

import itertools
import json
import threading
from contextlib import contextmanager

from confluent_kafka import Producer

from tests.support.cluster import wait_until
from tests.support.versions import (
    promoted,
    publish,
    publish_contrarian,
    stalled_writer,
    stuck,
    truncate,
)
from triagist.store import Store

QUICK = ("--model-poll-seconds", "0.1")


@contextmanager
def traffic(pipeline):
    """Send tickets for as long as the block runs. Gives the list of their ids."""
    ids, done = [], threading.Event()
    producer = Producer(pipeline.config | {"enable.idempotence": True})

    def send():
        while not done.wait(0.005):
            ids.append(str(len(ids)))
            ticket = json.dumps({"id": ids[-1], "text": "I was charged twice"})
            producer.produce(pipeline.requests, ticket, partition=0)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield ids
    finally:
        done.set()
        sender.join()
        assert producer.flush(60) == 0


def uses(worker, version, role="production"):
    wait_until(lambda: worker.metric("triagist_model_info", version=version, role=role))


def keeps_answering(worker):
    before = worker.metric("triagist_requests_total")
    wait_until(lambda: worker.metric("triagist_requests_total") >= before + 40)


def test_no_ticket_is_lost_and_the_group_is_still_whatever_the_store_does(
    pipeline, model, tmp_path
):
    folder = tmp_path / "models"
    store, worker = Store(folder), pipeline.worker(folder, *QUICK)
    with traffic(pipeline) as ids:
        wait_until(lambda: "no model in production" in worker.get("/readyz")[1])
        assert (worker.get("/readyz")[0], worker.get("/healthz")[0]) == (503, 200)
        assert not folder.exists()

        first, second, corrupt, slow, hung = (publish(store, model) for _ in range(5))
        store.promote(first)
        keeps_answering(worker.ready())
        rebalances = worker.metric("triagist_rebalances_total")
        for _ in range(2):
            for change in (lambda: store.promote(second), store.rollback):
                uses(worker, change().production)
                keeps_answering(worker)

        truncate(store, corrupt)
        stalled_writer(store).append("promote", corrupt)
        wait_until(lambda: worker.metric("triagist_model_load_failures_total", reason="corrupt"))
        keeps_answering(worker)
        assert f"{corrupt} is corrupt" in worker.log

        with stuck(folder, slow) as await_reader:
            stalled_writer(store).append("promote", slow)
            await_reader()
            keeps_answering(worker)
            uses(worker, first)
        uses(worker, slow)
        keeps_answering(worker)

    results = [record.json for record in pipeline.read(count=len(ids))]
    results.sort(key=lambda result: result["source"]["offset"])
    assert [result["id"] for result in results] == ids
    runs = itertools.groupby(result["model_version"] for result in results)
    assert [version for version, _ in runs] == [first, second, first, second, first, slow]
    assert worker.metric("triagist_rebalances_total") == rebalances

    with stuck(folder, hung) as await_reader:
        stalled_writer(store).append("promote", hung)
        await_reader()
        assert worker.stop() == 0
        assert "Traceback" not in worker.log


def test_trials_on_s3_need_no_restart_and_spare_a_pinned_worker(pipeline, s3, model, sample):
    store = Store(s3.new_store())
    old, production = promoted(store, model, 2)
    candidate = publish_contrarian(store, model)
    outputs = [pipeline.results, pipeline.topic("second"), pipeline.topic("pinned")]
    workers = [  # Each in a group of its own, so that all see every ticket.
        pipeline.worker(
            store, *QUICK, "--group", topic, "--output-topic", topic, *pin, env=s3.env("reader")
        )
        for topic, pin in zip(outputs, [(), (), ("--model-version", old)], strict=True)
    ]
    tickets = [{"id": f"T-{number}", "text": row["body"]} for number, row in enumerate(sample)]
    rounds = itertools.count(1)

    def versions_by_id(role):
        for worker in workers[:2]:
            uses(worker, candidate, role)
        pipeline.produce(tickets)
        count = next(rounds) * len(tickets)
        results = ([record.json for record in pipeline.read(topic, count)] for topic in outputs)
        by_time = (sorted(each, key=lambda result: result["classified_at"]) for each in results)
        return [{result["id"]: result["model_version"] for result in each} for each in by_time]

    store.start_trial(candidate)
    assert set(versions_by_id("shadow")[0].values()) == {production}
    assert workers[0].metric("triagist_trial_tickets_total", version=candidate) == len(tickets)
    unlabelled = sum(each.label is None for each in model.classify([t["text"] for t in tickets]))
    assert workers[0].metric("triagist_trial_agreements_total") == unlabelled

    store.start_trial(candidate, 30)
    one, other, pinned = versions_by_id("trial")
    assert one == other
    assert 0.2 < list(one.values()).count(candidate) / len(tickets) < 0.4
    assert set(pinned.values()) == {old}

    store.stop_trial()
    wait_until(lambda: not workers[0].samples("triagist_model_info", version=candidate))
