import shutil

import pytest
from projects import LIBRARY_ONLY, configure, copy_checkout, succeed


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that has been moved, and whose source is gone. It was configured with the
    checks on, which must not bind its consumers."""
    folder = tmp_path_factory.mktemp("install")
    source = copy_checkout(folder / "source")
    build = configure(source, *LIBRARY_ONLY, "-DFAULTLINE_CHECKED=ON")
    succeed("cmake", "--install", build, "--prefix", folder / "first")
    shutil.rmtree(source)
    return (folder / "first").rename(folder / "moved here")
