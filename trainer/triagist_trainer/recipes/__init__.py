"""The built-in recipes, which are files like those that users write."""

from pathlib import Path

_FILES = sorted(Path(__file__).parent.glob("*.toml"), key=lambda p: (p.stem != "default", p.stem))
BUILT_IN = {path.stem: path for path in _FILES}
