"""What became of a batch."""

from collections import Counter
from dataclasses import dataclass, field

from triagist.predictions import Verdicts
from triagist_worker.records import Outgoing


@dataclass(slots=True)
class Outcome:
    """Each request is in exactly one of `verdicts`, `dead_letters` and `skips`."""

    outgoing: list[Outgoing] = field(default_factory=list)
    verdicts: list[Verdicts] = field(default_factory=list)
    """One for each model that answered."""
    dead_letters: Counter[str] = field(default_factory=Counter)
    skips: Counter[str] = field(default_factory=Counter)
    routed: Counter[str] = field(default_factory=Counter)


class TryLater(Exception):
    """The batch cannot be read now, through no fault of its own. Process it again after a pause."""
