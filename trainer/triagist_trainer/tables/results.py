"""The verdict on one row of a file."""

from datetime import UTC, datetime
from itertools import repeat
from typing import TYPE_CHECKING

import msgspec
from msgspec import UNSET, UnsetType

from triagist.messages import SCHEMA_VERSION
from triagist.predictions import Alternative

if TYPE_CHECKING:
    from triagist.model import Model


class RowResult(msgspec.Struct, gc=False):
    """A worker's result without its place in Kafka. The middle fields are a `Prediction`'s."""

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
    top_terms: list[str] | UnsetType
    text: str | UnsetType


def classify_rows(
    model: "Model", ids: list[str], texts: list[str], top_terms: int, with_text: bool
) -> list[RowResult]:
    verdicts = model.judge(texts)
    terms = model.top_terms(texts, verdicts, top_terms) if top_terms else repeat(UNSET)
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    predictions = map(msgspec.structs.astuple, verdicts.predictions())
    rows = zip(ids, predictions, terms, texts if with_text else repeat(UNSET), strict=False)
    return [
        RowResult(SCHEMA_VERSION, id, *prediction, now, its_terms, text)  # type: ignore[call-arg]
        for id, prediction, its_terms, text in rows
    ]
