"""No test can drop out of a run in silence."""

import re
import shutil
import subprocess
import sys

import pytest

from tools.dev import builds, durations, suites, testing
from tools.dev.system import ROOT, DevError


def entry(name, *labels, disabled=False):
    return builds.Test(name, {"LABELS": labels, "DISABLED": disabled})


AVAILABLE = {
    "release": [entry("views", "library", "device"), entry("wkv", "examples")],
    "checked": [entry("views", "device", "library"), entry("port", "command")],
}


def chosen(wanted, names=()):
    found = testing.choose(AVAILABLE, wanted, names)
    return {mode: [test.name for test in tests] for mode, tests in found.items()}


def test_suites_and_names_choose_tests():
    assert chosen(suites.QUICK) == {"release": ["views"], "checked": ["views"]}
    assert chosen(suites.THOROUGH) == {"release": ["wkv"], "checked": ["port"]}
    assert chosen([], ["port"]) == {"checked": ["port"]}


def test_a_choice_of_nothing_is_an_error():
    with pytest.raises(DevError, match=r"no test prot .* port, views, wkv"):
        chosen([], ["prot"])
    with pytest.raises(DevError, match="no test of that choice"):
        chosen(suites.MATRIX)


@pytest.mark.parametrize("labels", [["device"], ["libary"], ["library", "code"]])
def test_each_test_must_have_one_suite(labels):
    with pytest.raises(DevError, match="stray must have one suite"):
        testing.choose({"release": [entry("stray", *labels)]}, suites.QUICK, [])


def test_a_test_whose_tool_is_missing_is_an_error():
    with pytest.raises(DevError, match="missing for these tests: benchmarks"):
        testing.refuse_disabled({"release": [entry("benchmarks", "tools", disabled=True)]})


def test_github_runs_every_suite():
    workflow = (ROOT / ".github/workflows/ci.yml").read_text()
    assert re.findall(r"--suite (\w+)", workflow) == [suite.name for suite in suites.MATRIX]
    assert "- .ci/run\n" in workflow
    assert "\n./dev test\n./dev test --thorough\n" in (ROOT / ".ci/run").read_text()


def test_every_file_of_python_tests_is_registered():
    for folder in {file.parent for file in ROOT.glob("tests/*/test_*.py")}:
        listing = (folder / "CMakeLists.txt").read_text()
        missing = [file.name for file in folder.glob("test_*.py") if file.name not in listing]
        assert missing == [] or " test_*.py)" in listing


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        ("@not_applicable(True, 'it needs a GPU')\ndef test(): assert False", True),
        ("@pytest.mark.skipif(True, reason='no clang')\ndef test(): pass", False),
        ("def test(): pytest.skip('no clang')", False),
        ("pytest.importorskip('no_such_module')", False),
        ("@pytest.mark.parametrize('case', [])\ndef test(case): pass", False),
    ],
)
def test_only_a_declared_skip_passes(source, passes, tmp_path):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    imports = "import pytest\nfrom tests.support.skips import not_applicable\n"
    (tmp_path / "test_it.py").write_text(f"{imports}def test_other(): pass\n{source}\n")
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (result.returncode == 0, "skipped without" not in result.stdout) == (passes, passes)


def test_a_target_takes_the_time_of_its_objects_latest_builds(tmp_path):
    steps = [(0, 9000, "a.cu"), (100, 2100, "b.cu"), (500, 4000, "a.cu")]
    lines = [f"{a}\t{b}\t1\ttests/CMakeFiles/test_x.dir/{file}.o\tff\n" for a, b, file in steps]
    (tmp_path / ".ninja_log").write_text("".join(["# ninja log v5\n", *lines]))
    assert durations.compile_times(tmp_path) == {"test_x": 5.5}
