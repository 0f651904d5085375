"""Programs that tests need, and a new machine may lack."""

import os
import shutil

import pytest


def program(name, path=None):
    """Its path. Without it the test skips, or in CI fails."""
    if found := shutil.which(name, path=path):
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return None
