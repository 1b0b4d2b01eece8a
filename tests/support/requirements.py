"""What happens when a test needs a program that this machine lacks."""

import os

import pytest


def unavailable(reason):
    """Skip the test and say why. Under CI nothing may be skipped, so it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"{reason} (nothing may be skipped under CI)", pytrace=False)
    pytest.skip(reason)
