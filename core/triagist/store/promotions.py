"""The append-only log of changes, which any number of writers share without a lock.

A record is the *name* of a file, such as `000041_rollback_20270102T101500Z-3fa9c1`. A name
cannot be half written, and a listing reads the whole log. A writer numbers its record one past
the last that it saw, so no clock decides the order. Writers who saw the same log take the same
number, and every reader applies their records in the same order.
"""

import re
from datetime import UTC, datetime

from triagist.store.errors import StoreError
from triagist.store.files import Files
from triagist.store.state import ACTIONS, State

FOLDER = "promotions"
PAGE = 100
"""Numbers to a folder, so that a poll lists only the end of the log."""
LATE = 10
"""A poll also finds a record that lands this many numbers late."""

# Not the `.partial` file of a write under way, nor the `name (copy)` of a file manager.
_RECORD = re.compile(r"\d+_[a-z]+(_[\w-]+)*", re.ASCII)


class Promotions:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._pages: dict[str, list[str]] = {}
        self._last = 0
        self._state = State()

    def read(self) -> State:
        """The state now. While nothing changes this costs one listing, or at times two."""
        recent = {_page(max(self._last - LATE, 0)), _page(self._last + 1)}
        if self._last and all(self._list(page) == self._pages.get(page, []) for page in recent):
            return self._state
        settled = {page: names for page, names in self._pages.items() if page < min(recent)}
        pages = {
            page: settled.get(page) or self._list(page)
            for page in self._files.names(FOLDER)
            if page.isdecimal()
        }
        names = [name for page in pages.values() for name in page]
        self._state, self._last = _replay(names)
        self._pages = pages
        return self._state

    def append(self, action: str, *arguments: str) -> str:
        """Record a change to the state that was last read, and give the record's path."""
        number = self._last + 1
        path = f"{FOLDER}/{_page(number)}/" + "_".join([f"{number:06}", action, *arguments])
        self._files.write(path, f"{datetime.now(UTC).isoformat()}\n".encode())
        return path

    def _list(self, page: str) -> list[str]:
        return list(filter(_RECORD.fullmatch, self._files.names(f"{FOLDER}/{page}")))


def _page(number: int) -> str:
    return f"{number // PAGE:04}"


def _replay(names: list[str]) -> tuple[State, int]:
    """Apply every record, and give the state and the last number."""
    ranks = {action: rank for rank, action in enumerate(ACTIONS)}
    records = sorted(
        (int(number), ranks.get(action, 0), action, arguments)
        for number, action, *arguments in (name.split("_") for name in names)
    )
    state, number = State(), 0
    for number, _, action, arguments in records:
        try:
            state = ACTIONS[action](state, *arguments)
        except (KeyError, TypeError, ValueError):
            # To skip it could bring back a model that someone has withdrawn.
            raise StoreError(
                f"Record {number:06}_{action} in the store's {FOLDER} folder is not one that this "
                "release knows. Upgrade Triagist, or remove the file if Triagist did not write it.",
                "newer_format",
            ) from None
    return state, number
