"""Each way of getting Faultline leads to a faulty kernel's record."""

import os

from projects import (
    NVCC,
    NVCC_FLAGS,
    ROOT,
    assert_consumer_works,
    assert_reports_its_fault,
    copy_checkout,
    copy_project,
    succeed,
)


def files_in(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


def test_find_package(prefix, tmp_path):
    project = copy_project("consumer", tmp_path)
    assert_consumer_works(project, "-DROUTE=package", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_add_subdirectory(tmp_path):
    project = copy_project("consumer", tmp_path)
    copy_checkout(project / "faultline")
    assert_consumer_works(project)


def test_include_path_alone(tmp_path):
    source = copy_project("consumer", tmp_path) / "main.cu"
    flags = ["-std=c++17", f"-I{ROOT / 'include'}", "-DFAULTLINE_CHECKED=1", *NVCC_FLAGS]
    succeed(NVCC, *flags, source, "-o", tmp_path / "program")
    assert_reports_its_fault(tmp_path / "program", source)


def test_only_the_library_is_installed(prefix, tmp_path):
    """From this build, which has the tests, the examples and the emulator."""
    succeed("cmake", "--install", os.environ["FAULTLINE_TEST_BUILD"], "--prefix", tmp_path)
    assert files_in(tmp_path) == files_in(prefix)
    assert files_in(prefix / "include") == files_in(ROOT / "include")
    assert {file.name for file in prefix.iterdir()} == {"include", "share"}
