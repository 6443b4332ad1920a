import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def empty_caches(tmp_path_factory):
    """So that every run compiles and tunes, whatever an earlier one has left."""
    for name in ("FAULTLINE_CACHE_DIR", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"):
        folder = "a cache" if name.startswith("FAULTLINE") else "cache"
        os.environ[name] = str(tmp_path_factory.mktemp(folder))


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """A copy of triton_programs/."""
    copy = tmp_path_factory.mktemp("a project") / "programs"
    return shutil.copytree(Path(__file__).with_name("triton_programs"), copy)
