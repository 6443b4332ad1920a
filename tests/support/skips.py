"""The one way to skip a Python test. tests/conftest.py fails a test that is skipped otherwise."""

import pytest

PREFIX = "Not applicable: "


def not_applicable(condition, reason):
    """For a test that makes no sense on this device or build. A missing tool is a failure."""
    return pytest.mark.skipif(condition, reason=PREFIX + reason)
