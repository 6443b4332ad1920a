"""The package, installed outside the checkout into the oldest Python that it supports."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from commands import CXX, FLAGS, NVCC, ROOT, start, summary, write

OLDEST_PYTHON = ROOT / "build/tools/command/bin/python"
EXAMPLE = ROOT / "examples/no_edit/blur.cu"


def do(folder, *command):
    start(command, folder, PYTHONPATH="").succeeded()


def files_under(folder):
    files = (file for file in folder.rglob("*") if "__pycache__" not in file.parts)
    return {file.relative_to(folder): file.read_bytes() for file in files if file.is_file()}


def package_in(environment):
    [package] = environment.glob("lib/python*/site-packages/faultline_cuda")
    return package


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A virtual environment, with the package installed from a git URL that no longer exists.
    Beside it is dist/, with an sdist and the wheel that was built from that sdist."""
    folder = tmp_path_factory.mktemp("installed")
    source, python = folder / "source", folder / "venv/bin/python"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns("build", ".git", "__pycache__"))
    do(source, "git", "init")
    do(source, "git", "add", ".")
    do(source, "git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "-")
    do(folder, OLDEST_PYTHON, "-m", "venv", "venv")
    do(folder, python, "-m", "pip", "install", f"git+{source.as_uri()}", "build")
    do(folder, python, "-m", "build", "--outdir", "dist", source)
    shutil.rmtree(source)
    return folder / "venv"


def output_of(installed, program, *arguments):
    command = [installed / "bin" / program, *arguments]
    return start(command, installed, PYTHONPATH="").succeeded().output.strip()


def test_a_wheel_and_an_sdist_install_the_same_files(installed, tmp_path):
    """So the tests of the installed package hold for those too."""
    [wheel] = installed.parent.glob("dist/faultline_cuda-*-py3-none-linux_*.whl")
    pip = [installed / "bin/python", "-m", "pip"]
    do(tmp_path, *pip, "install", "--no-deps", "--no-compile", "--target", "other", wheel)
    assert files_under(tmp_path / "other/faultline_cuda") == files_under(package_in(installed))
    assert (tmp_path / "other/bin/faultline").is_file()


def test_it_carries_the_commands_cpp_and_looks_for_it_there(installed):
    native = package_in(installed) / "native"
    assert files_under(native) == files_under(ROOT / "command/native")
    ask = "from faultline_cuda.paths import NATIVE; print(NATIVE)"
    assert output_of(installed, "python", "-c", ask) == str(native)


def test_it_names_the_fault_in_a_plain_file(installed, tmp_path):
    """The cache is empty, so the interceptor and the runtime are built from the installed C++."""
    shutil.copy(EXAMPLE, tmp_path)
    script = shlex.join([NVCC, *FLAGS, "blur.cu"]) + " && ./a.out"
    command = [installed / "bin/faultline", "run", "sh", "-c", script]
    record = start(command, tmp_path, PYTHONPATH="", FAULTLINE_CACHE_DIR="cache").fault()
    assert summary(record) == ("image", [1000], [1000], "blur.cu")
    assert (package_in(installed) / "bin/faultline-instrument").is_file()
    assert not list(tmp_path.glob("cache/native/pass-*"))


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
    compiler = f"-DCMAKE_CXX_COMPILER={CXX}"
    start(
        ["cmake", "-B", "b", compiler, f"-DCMAKE_PREFIX_PATH={include.parent}"], tmp_path
    ).succeeded()
    start(["cmake", "--build", "b"], tmp_path).succeeded()
