"""The ways in which the store lets a caller down."""

from typing import Literal

from triagist.errors import TriagistError

Reason = Literal["unreachable", "missing", "corrupt", "unverified", "newer_format", "incompatible"]


class StoreError(TriagistError):
    """The store, or something in it, cannot be used. Workers count these by `reason`."""

    def __init__(self, message: str, reason: Reason = "unreachable") -> None:
        super().__init__(message)
        self.reason = reason


class Overruled(TriagistError):
    """A change did not take effect, because of a rollback or of another change made meanwhile."""
