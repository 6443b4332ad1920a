"""Installs examples/torch_extension as its README says, and runs example_cases.py against it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    """One copy serves every build, so a change of mode or of a source must rebuild it."""
    copy = tmp_path_factory.mktemp("faultline")
    for folder in ("include", "examples"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("build"))
    return copy / "examples/torch_extension"


def python(*arguments, **settings):
    env = {**os.environ, **settings}
    result = subprocess.run(
        [sys.executable, *arguments], env=env, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr


def install_and_test(extension, folder, checked, selection):
    options = ["--no-build-isolation", "--no-index", "--target", folder]
    settings = {"FAULTLINE_CHECKED": checked}
    python("-m", "pip", "install", *options, extension, **settings)
    settings["FAULTLINE_REPORT_DIR"] = str(folder / "reports")
    settings["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])
    python("-m", "pytest", HERE / "example_cases.py", "-k", selection, **settings)


@pytest.fixture
def faulty_extension(extension):
    """The same copy with its fixes undone."""
    fixes = [extension / "fixes/last_token.patch", extension.parent / "wkv/fixes/token_limit.patch"]

    def apply(direction):
        for fix in fixes:
            command = ["patch", direction, "--force", "--fuzz=0", "-p0", "-i", fix]
            subprocess.run(command, cwd=extension.parents[1], check=True)

    apply("--reverse")
    yield extension
    apply("--forward")


def test_a_release_build(extension, tmp_path):
    install_and_test(extension, tmp_path, "0", "not when_checked and not with_its_bug")


def test_a_checked_build(extension, tmp_path):
    install_and_test(extension, tmp_path, "1", "not with_its_bug")


def test_its_bugs_are_reported(faulty_extension, tmp_path):
    install_and_test(faulty_extension, tmp_path, "1", "with_its_bug")
