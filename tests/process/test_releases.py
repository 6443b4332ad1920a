"""Libraries built with a released version of the headers and with these share a process."""

import os
import signal
import subprocess
import sys

import pytest
from subject import BUILD, ROOT, environment, records_in

from tests.compile.compilers import CXX, NVCC, attempt, succeed

RELEASE = "c2b9564"
ARCHITECTURE = (BUILD / "device.txt").read_text().split()[1]

# Arguments: the libraries of the two entry points, whether to check, and how to end.
SCRIPT = """import ctypes, os, sys
first, second, check, ending = sys.argv[1:]
for place in (first, second, first):
    path, entry = place.split(":")
    library = ctypes.CDLL(path, os.RTLD_GLOBAL)
    print(getattr(library, entry)(entry.encode(), int(check)), flush=True)
if ending == "abort":
    os.abort()
"""


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """Unoptimised and with default visibility, so that the two share every symbol that they can."""
    folder = tmp_path_factory.mktemp("releases")
    if attempt("git", "archive", RELEASE, "include", "-o", folder / "old.tar", cwd=ROOT).returncode:
        assert "CI" not in os.environ, "CI needs the whole history"
        pytest.skip(f"this checkout has no commit {RELEASE}")
    succeed("tar", "-xf", "old.tar", cwd=folder)

    for name, headers in [("old", folder / "include"), ("new", ROOT / "include")]:
        command = [
            NVCC,
            "-std=c++17",
            f"-I{headers}",
            f"-I{ROOT / 'tests'}",
            f"-DENTRY={name}_entry",
        ]
        command += [f"-arch=compute_{ARCHITECTURE}", "-no-compress", "-Xcompiler=-fPIC"]
        source = ROOT / "tests/process/library.cu"
        succeed(*command, "-DFAULTLINE_CHECKED=1", "-c", source, "-o", folder / f"{name}.o")
    for name, objects in [("old", ["old.o"]), ("new", ["new.o"]), ("both", ["old.o", "new.o"])]:
        command = [NVCC, "-ccbin", CXX, "-shared", "-cudart=shared", "-no-compress"]
        succeed(*command, *objects, "-o", f"{name}.so", cwd=folder)
    return folder


arrangements = pytest.mark.parametrize(
    "order",
    [
        ("old.so:old_entry", "new.so:new_entry"),
        ("new.so:new_entry", "old.so:old_entry"),
        ("both.so:old_entry", "both.so:new_entry"),
    ],
    ids=["old first", "new first", "one link"],
)


def run(libraries, order, check, ending, reports):
    places = [libraries / place for place in order]
    env = environment(on_fault="exit_thread", report_dir=reports)
    command = [sys.executable, "-c", SCRIPT, *places, str(check), ending]
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    for name in ("old_entry", "new_entry"):
        assert result.stderr.count(f'out-of-bounds access to "{name}": index 4, extent 4') == 1
    assert sorted(record["name"] for record in records_in(reports)) == ["new_entry", "old_entry"]
    return result


@arrangements
def test_each_throws_its_own_faults(order, libraries, tmp_path):
    result = run(libraries, order, 1, "return", tmp_path)
    assert (result.returncode, result.stdout.split()) == (0, ["1", "1", "1"])


@arrangements
@pytest.mark.parametrize(("ending", "status"), [("return", 0), ("abort", -signal.SIGABRT)])
def test_each_reports_as_the_program_ends(order, ending, status, libraries, tmp_path):
    assert run(libraries, order, 0, ending, tmp_path).returncode == status
