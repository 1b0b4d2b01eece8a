"""What is in production, and what each kind of change does to that. No I/O happens here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

NOTHING = "none"


class Trial(NamedTuple):
    version: str
    percent: int | None
    """The share of tickets that it answers. None for a shadow trial, which answers none."""


@dataclass(frozen=True, slots=True)
class State:
    history: tuple[str, ...] = ()
    """The promotions that no rollback has undone, oldest first."""
    trial: Trial | None = None
    held: bool = False
    """Since a rollback, and until someone promotes, nothing is promoted automatically."""
    kept: frozenset[str] = frozenset()
    tried: frozenset[str] = frozenset()
    """The versions that someone has rolled back or put on trial, and so taken in hand."""

    @property
    def production(self) -> str | None:
        return self.history[-1] if self.history else None


def _serve(state: State, history: tuple[str, ...], *, held: bool) -> State:
    on_trial = state.trial and state.trial.version == history[-1]
    return replace(state, history=history, held=held, trial=None if on_trial else state.trial)


def _promote(state: State, version: str) -> State:
    history = state.history if version == state.production else (*state.history, version)
    return _serve(state, history, held=False)


def _automatic(state: State, version: str, judged_against: str) -> State:
    overtaken = state.held or judged_against != (state.production or NOTHING)
    return state if overtaken else _promote(state, version)


def _rollback(state: State, version: str) -> State:
    history = state.history
    while history and history[-1] != version:
        history = history[:-1]
    history = history or (*state.history, version)
    undone = state.history[len(history) :]
    return _serve(replace(state, tried=state.tried.union(undone)), history, held=True)


def _trial(state: State, version: str, percent: str | None = None) -> State:
    trial = Trial(version, None if percent is None else int(percent))
    tried = state.tried | {version}
    return state if version == state.production else replace(state, trial=trial, tried=tried)


# Changes made at the same moment apply in this order, so a rollback outlasts a promotion
# and an automatic promotion yields to both.
ACTIONS: dict[str, Callable[..., State]] = {
    "promote": _promote,
    "rollback": _rollback,
    "automatic": _automatic,
    "trial": _trial,
    "stop": lambda state: replace(state, trial=None),
    "release": lambda state, version: replace(state, kept=state.kept - {version}),
    "keep": lambda state, version: replace(state, kept=state.kept | {version}),
}
