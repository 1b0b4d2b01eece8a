"""Metrics read off the models at each scrape, so a version's series end when it stops serving."""

from collections.abc import Callable, Iterator
from typing import Any, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from triagist.store.errors import Reason
from triagist_worker.serving.snapshot import Serving

_TRIAL_COUNTS = {
    "tickets": "Tickets that both the version on trial and production scored.",
    "agreements": "Those tickets to which both gave the same label.",
    "reviews": "Those tickets that the version on trial would send for review.",
    "failures": "Batches on which the version on trial failed, so that production answered.",
}


class ModelMetrics(Collector):
    def __init__(self, registry: CollectorRegistry, current: Callable[[], Serving | None]) -> None:
        self._current = current
        self.failures = Counter(
            "triagist_model_load_failures_total",
            "Failed attempts to read the store or to load a version.",
            ["reason"],
            registry=registry,
        )
        for reason in get_args(Reason):
            self.failures.labels(reason)  # From zero, or `increase` would miss the first.
        self.store_up = Gauge(
            "triagist_store_up", "1 if the last look at the store succeeded.", registry=registry
        )
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        serving = self._current()
        trial = serving.trial if serving else None
        manifests = [serving.production.manifest] if serving else []
        roles = {(manifest.version, "production"): 1.0 for manifest in manifests}
        if trial:
            roles[trial.model.version, "shadow" if trial.percent is None else "trial"] = 1.0

        yield _gauge(
            "model_info", "The versions in use, and their roles.", roles, "version", "role"
        )
        yield _gauge(
            "model_created_timestamp_seconds",
            "When the production model was trained.",
            {(): manifest.created_at.timestamp() for manifest in manifests},
        )
        yield _gauge(
            "baseline_label_share",
            "Each label's share of the production model's held-out predictions.",
            {
                (label,): share
                for manifest in manifests
                for label, share in manifest.baseline.label_shares.items()
            },
            "label",
        )
        yield _gauge(
            "baseline_review_rate",
            "The share of held-out tickets that the production model sent for review.",
            {(): manifest.baseline.review_rate for manifest in manifests},
        )
        yield _gauge(
            "baseline_unknown_word_rate",
            "The share of words in held-out tickets that the production model did not know.",
            {(): manifest.baseline.unknown_word_rate for manifest in manifests},
        )
        for count, meaning in _TRIAL_COUNTS.items():
            family = CounterMetricFamily(f"triagist_trial_{count}", meaning, labels=["version"])
            if trial:
                family.add_metric([trial.model.version], getattr(trial, count))
            yield family


def _gauge(name: str, meaning: str, values: dict[Any, float], *labels: str) -> Metric:
    family = GaugeMetricFamily(f"triagist_{name}", meaning, labels=labels)
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family
