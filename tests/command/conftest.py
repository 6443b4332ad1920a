import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """A cache with no checked objects. Its interceptor and its runtime take seconds to compile, so
    all the tests of a build folder share those."""
    folder = tmp_path_factory.mktemp("a cache")
    if build := os.environ.get("FAULTLINE_TEST_BUILD"):
        shared = Path(build, "tests/command/native")
        shared.mkdir(parents=True, exist_ok=True)
        (folder / "native").symlink_to(shared)
    os.environ["FAULTLINE_CACHE_DIR"] = str(folder)
    return folder
