import pytest

from tests.faults import chaos
from tests.support.cluster import Cluster


@pytest.mark.timeout(600)
def test_no_ticket_is_lost_to_any_kind_of_fault(kafka_jars, store, sample, tmp_path):
    """The short form: one of each fault. `python -m tests.faults` is the long one."""
    # A lone node can drop transaction markers as it restarts: see docs/failures.md.
    with Cluster(tmp_path, nodes=3) as cluster:
        verdicts = chaos.run(
            cluster, tmp_path, store, sample, requests=14_000, faults=len(chaos.FAULTS), seed=1
        )
    assert {lane: breaches for lane, (_, breaches) in verdicts.items() if breaches} == {}
    for figures, _ in verdicts.values():
        assert figures["results"] + figures["dead letters"] + figures["skips"] == 14_000
        assert figures["queued"] == figures["results"]
