"""Verdicts as JSON. The structs mirror `triagist.messages.Result`; a test holds them to it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import repeat

import msgspec
import numpy as np
from msgspec import UNSET, Raw, UnsetType

from triagist.messages import SCHEMA_VERSION
from triagist.model import Model
from triagist.predictions import REVIEW_REASONS, ROUTED, STAGES, Alternative, Verdicts
from triagist_worker.payloads.tickets import Tickets
from triagist_worker.records import Batch

_ENCODER = msgspec.json.Encoder()
_REVIEW_REASONS = np.array(REVIEW_REASONS, object)
_STAGES = np.array(STAGES, object)


class Source(msgspec.Struct, gc=False):
    topic: str
    partition: int
    offset: int


class Result(msgspec.Struct, gc=False):
    schema_version: int
    id: str
    label: str | None
    confidence: float
    needs_review: bool
    review_reason: str | None
    alternatives: tuple[Alternative, ...]
    stage: str
    model_version: str
    classified_at: str
    source: Source
    top_terms: list[str] | UnsetType
    fields: Raw | UnsetType


def make_results(
    batch: Batch, tickets: Tickets, model: Model, verdicts: Verdicts, top_terms: int
) -> list[Result]:
    """One result for each ticket. It is all built from columns, with no Python code per ticket."""
    labels = np.array([*verdicts.labels, None], object)[verdicts.ranked].T.tolist()
    confidences = verdicts.confidences.T.tolist()
    others = [map(Alternative, *rank) for rank in zip(labels[1:], confidences[1:], strict=True)]
    alternatives = list(zip(*others, strict=True))
    for index in np.flatnonzero(verdicts.ranked[:, 0] < 0).tolist():
        alternatives[index] = ()
    terms: Iterable[list[str] | UnsetType] = repeat(UNSET)
    if top_terms:
        terms = model.top_terms(tickets.texts, verdicts, top_terms)
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    pick = tickets.pick
    columns = (
        repeat(SCHEMA_VERSION),
        tickets.ids,
        labels[0],
        confidences[0],
        (verdicts.reviews != ROUTED).tolist(),
        _REVIEW_REASONS[verdicts.reviews].tolist(),
        alternatives,
        _STAGES[verdicts.stages].tolist(),
        repeat(verdicts.version),
        repeat(now),
        map(Source, pick(batch.topics), pick(batch.partitions), pick(batch.offsets)),
        terms,
        tickets.fields,
    )
    return list(map(Result, *columns))


def encode_results(results: list[Result]) -> list[bytes]:
    # JSON escapes every newline inside a value, so one call and a split serve the whole batch.
    return _ENCODER.encode_lines(results).split(b"\n")[:-1]
