"""The package, installed outside the checkout into the oldest Python that it supports."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from commands import FLAGS, NVCC, ROOT, start, summary, write

OLDEST_PYTHON = ROOT / "build/tools/command/bin/python"
EXAMPLE = ROOT / "examples/no_edit/blur.cu"


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The folder of the virtual environment. What it was installed from is gone."""
    folder = tmp_path_factory.mktemp("installed")
    source, pip = folder / "source", [folder / "venv/bin/python", "-m", "pip"]

    def do(*command, where=folder):
        start(command, where, PYTHONPATH="").succeeded()

    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns("build", ".git", "__pycache__"))
    do(OLDEST_PYTHON, "-m", "venv", "venv")
    if request.param == "wheel":
        do(*pip, "wheel", "--no-deps", source)
        do(*pip, "install", *folder.glob("faultline_cuda-*-py3-none-any.whl"))
    else:
        do("git", "init", where=source)
        do("git", "add", ".", where=source)
        do("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "-", where=source)
        do(*pip, "install", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    return folder / "venv"


def output_of(installed, program, *arguments):
    command = [installed / "bin" / program, *arguments]
    return start(command, installed, PYTHONPATH="").succeeded().output.strip()


def test_it_names_the_fault_in_a_plain_file(installed, tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    script = shlex.join([NVCC, *FLAGS, "blur.cu"]) + " && ./a.out"
    command = [installed / "bin/faultline", "run", "sh", "-c", script]
    record = start(command, tmp_path, PYTHONPATH="").fault()
    assert summary(record) == ("image", [1000], [1000], "blur.cu")


def test_it_lists_a_gap_and_ports_it_away(installed, tmp_path):
    shutil.copy(EXAMPLE, tmp_path)

    def faultline(*words):
        return start([installed / "bin/faultline", *words, "blur.cu"], tmp_path, PYTHONPATH="")

    assert "`in[i + 1]` goes through the raw pointer `in`" in faultline("check").output
    faultline("port", "--write").succeeded()
    assert faultline("check").succeeded().output == ""


def test_it_has_the_version_of_the_headers(installed):
    header = (ROOT / "include/faultline/version.hpp").read_text()
    version = ".".join(re.findall(r"_(?:MAJOR|MINOR|PATCH) (\d+)\n", header))
    ask = "import importlib.metadata as m; print(m.version('faultline-cuda'))"
    assert output_of(installed, "python", "-c", ask) == version
    assert output_of(installed, "faultline", "--version") == f"faultline {version}"


def test_it_carries_the_headers_and_the_cmake_package(installed, tmp_path):
    include = Path(output_of(installed, "faultline", "include"))
    ask = "import faultline_cuda; print(faultline_cuda.get_include())"
    assert output_of(installed, "python", "-c", ask) == str(include)
    assert include.is_relative_to(installed)
    project = """\
cmake_minimum_required(VERSION 3.25)
project(a LANGUAGES CXX)
find_package(faultline REQUIRED)
add_executable(a a.cpp)
target_link_libraries(a PRIVATE faultline::faultline)
"""
    write(
        tmp_path,
        {"CMakeLists.txt": project, "a.cpp": "#include <faultline/pointer.hpp>\nint main() {}"},
    )
    compiler = f"-DCMAKE_CXX_COMPILER={os.environ['FAULTLINE_TEST_CXX']}"
    start(
        ["cmake", "-B", "b", compiler, f"-DCMAKE_PREFIX_PATH={include.parent}"], tmp_path
    ).succeeded()
    start(["cmake", "--build", "b"], tmp_path).succeeded()
