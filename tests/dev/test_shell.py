"""./dev shell is a user's machine, and otherwise stays out of the command's way."""

import signal
import subprocess
from pathlib import Path

from tools.dev import toolchain
from tools.dev.system import ROOT


def shell(*command, **options):
    words = [ROOT / "dev", "shell", *command]
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


def test_the_command_keeps_its_folder_its_streams_its_flags_and_its_status(tmp_path):
    result = shell("sh", "-c", 'pwd; cat; echo "$0"; exit 7', "--help", cwd=tmp_path, input="in\n")
    assert (result.returncode, result.stdout) == (7, f"{tmp_path}\nin\n--help\n")
    assert shell("sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM


def test_a_command_that_does_not_exist():
    result = shell("no-such-command")
    assert (result.returncode, result.stderr) == (1, "dev: there is no command no-such-command\n")


def test_nvcc_matches_pytorch_and_faultline_is_this_checkouts(tmp_path):
    ask = "import torch; print(torch.version.cuda, torch.cuda.is_available(), torch.__file__)"
    version, has_device, file = shell("python", "-c", ask, cwd=tmp_path).stdout.split(maxsplit=2)
    assert has_device == "True"
    assert Path(file).resolve().is_relative_to(toolchain.prefix_of("shell").resolve())
    assert f"release {version}," in shell("nvcc", "--version").stdout
    assert shell("faultline", "include", cwd=tmp_path).stdout == f"{ROOT / 'include'}\n"
