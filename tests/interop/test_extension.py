"""Installs examples/torch_extension as its README says, and runs extension_cases.py against it.

Under a CPU build of PyTorch, the extension is built for the emulator, which runs its kernels.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ARCHITECTURE = Path(os.environ["FAULTLINE_TEST_BUILD"], "device.txt").read_text().split()[1]
EMULATED = torch.version.cuda is None


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    """One copy serves every build, so a change of mode or of a source must rebuild it."""
    copy = tmp_path_factory.mktemp("faultline")
    for folder in ("include", "examples"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("build"))
    return copy / "examples/torch_extension"


def python(*arguments, **settings):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # For ninja.
    env = {**os.environ, "PATH": path, **settings}
    result = subprocess.run(
        [sys.executable, *arguments], env=env, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def emulator_hook(folder):
    """The settings with which each Python that pip starts imports emulated_torch first."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text("import tests.support.emulated_torch\n")
    return {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}"}


def install_and_test(extension, folder, checked, *pytest_options):
    """Returns pytest's summary, which says what was skipped."""
    options = ["--no-build-isolation", "--no-index", "--target", folder]
    architecture = f"{ARCHITECTURE[:-1]}.{ARCHITECTURE[-1]}"
    settings = {"FAULTLINE_CHECKED": checked, "TORCH_CUDA_ARCH_LIST": architecture}
    hook = emulator_hook(folder / "hook") if EMULATED else {}
    python("-m", "pip", "install", *options, extension, **settings, **hook)
    settings["FAULTLINE_REPORT_DIR"] = str(folder / "reports")
    settings["PYTHONPATH"] = f"{folder}{os.pathsep}{ROOT}"
    return python("-m", "pytest", HERE / "extension_cases.py", *pytest_options, **settings)


@pytest.fixture
def faulty_extension(extension):
    """The same copy with its fixes undone. The kernel's bug is left out where no kernel can run."""
    fixes = [extension / "fixes/last_token.patch"]
    if EMULATED or torch.cuda.is_available():
        fixes.append(extension.parent / "wkv/fixes/token_limit.patch")

    def apply(direction):
        for fix in fixes:
            command = ["patch", direction, "--force", "--fuzz=0", "-p0", "-i", fix]
            subprocess.run(command, cwd=extension.parents[1], check=True)
        if EMULATED:  # A CPU build of PyTorch does not track the headers of a CUDA file.
            (extension.parent / "wkv/wkv.cu").touch()

    apply("--reverse")
    yield extension
    apply("--forward")


@pytest.mark.parametrize("checked", ["0", "1"])
def test_the_extension(checked, extension, tmp_path, capsys):
    summary = install_and_test(extension, tmp_path, checked)
    with capsys.disabled():
        print(f"\nFAULTLINE_CHECKED={checked}\n{summary}")


def test_its_bugs_are_reported(faulty_extension, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("FAULTLINE_TEST_BUGS", "1")
    summary = install_and_test(faulty_extension, tmp_path, "1", "-k", "fault_in_the")
    with capsys.disabled():
        print(f"\nWith the fixes undone\n{summary}")
