"""What a model says about tickets: as columns for a batch, or as one object per ticket."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

ReviewReason = Literal["low_confidence", "unfamiliar", "unrecognised", "empty"]
REVIEW_REASONS: tuple[ReviewReason | None, ...] = (None, *get_args(ReviewReason))
ROUTED, LOW_CONFIDENCE, UNFAMILIAR, UNRECOGNISED, EMPTY = range(len(REVIEW_REASONS))

Stage = Literal["tfidf", "encoder"]
STAGES: tuple[Stage, ...] = get_args(Stage)

RANKS = 3
"""The best label and its alternatives."""

DECIMALS = 4

_COLUMNS = ("ranked", "confidences", "reviews", "stages", "words", "unknown_words")


class Alternative(msgspec.Struct, frozen=True, gc=False):
    label: str
    confidence: float


class Prediction(msgspec.Struct, frozen=True, gc=False):
    """The verdict on one ticket. `label` is None only when nothing in the text is recognised."""

    label: str | None
    confidence: float
    needs_review: bool
    review_reason: ReviewReason | None
    alternatives: tuple[Alternative, ...]
    stage: Stage
    model_version: str


@dataclass(frozen=True, slots=True)
class Verdicts:
    """The verdicts on a batch, one row per ticket."""

    version: str
    labels: tuple[str, ...]
    ranked: NDArray[np.int32]
    """Indexes into `labels`, best first; -1 throughout where nothing is recognised."""
    confidences: NDArray[np.float64]
    """The probability of each ranked label, to `DECIMALS` places; 0 where that is -1."""
    reviews: NDArray[np.uint8]
    """Indexes into `REVIEW_REASONS`."""
    stages: NDArray[np.uint8]
    """Indexes into `STAGES`."""
    words: NDArray[np.int32]
    unknown_words: NDArray[np.int32]
    encoder_seconds: float = 0.0

    def __len__(self) -> int:
        return len(self.reviews)

    @staticmethod
    def joined(parts: "Sequence[Verdicts]") -> "Verdicts":
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS
        }
        return replace(parts[0], **columns, encoder_seconds=sum(p.encoder_seconds for p in parts))

    def take(self, rows: NDArray[Any]) -> "Verdicts":
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def predictions(self) -> list[Prediction]:
        names = np.array([*self.labels, None])[self.ranked].T.tolist()
        confidences = self.confidences.T.tolist()
        others = [
            map(Alternative, *column) for column in zip(names[1:], confidences[1:], strict=True)
        ]
        return [
            Prediction(
                label,
                confidence,
                review != ROUTED,
                REVIEW_REASONS[review],
                () if label is None else alternatives,
                STAGES[stage],
                self.version,
            )
            for label, confidence, review, stage, alternatives in zip(
                names[0],
                confidences[0],
                self.reviews.tolist(),
                self.stages.tolist(),
                zip(*others, strict=True),
                strict=True,
            )
        ]
