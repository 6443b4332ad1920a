"""An installation holds the library alone, and leads to a faulty kernel's record."""

import os

from projects import (
    ROOT,
    assert_consumer_works,
    copy_project,
    succeed,
)


def files_in(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


def test_find_package(prefix, tmp_path):
    project = copy_project("consumer", tmp_path)
    assert_consumer_works(project, "-DROUTE=package", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_only_the_library_is_installed(prefix, tmp_path):
    """From this build, which has the tests, the examples and the emulator."""
    succeed("cmake", "--install", os.environ["FAULTLINE_TEST_BUILD"], "--prefix", tmp_path)
    assert files_in(tmp_path) == files_in(prefix)
    assert files_in(prefix / "include") == files_in(ROOT / "include")
    assert {file.name for file in prefix.iterdir()} == {"include", "share"}
