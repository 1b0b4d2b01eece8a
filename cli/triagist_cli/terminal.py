"""The two consoles, and the one way that users' text reaches them."""

import json
import re

from rich.console import Console

# Markup is off, so that brackets in a label or a ticket stay brackets. Style with `rich.text.Text`.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Blank the characters with which a text could move the cursor or reorder a line."""
    lines = text.split("\n") if keep_lines else [text]
    return "\n".join(_CONTROLS.sub(" ", line) for line in lines)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))
