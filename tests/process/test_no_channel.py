"""With no channel a kernel prints its own fault where it can, and the host says what is missing."""

import subprocess

import pytest
from subject import FOLDER, emulator_only, environment, play

NOTE = "  Fault reporting may not have been set up, so a check may have failed with no report."


@pytest.mark.parametrize("number", range(7))
def test_the_kernel_prints_each_kind(number):
    kind, headline, *rest = play("without_channel", str(number)).lines
    assert headline.startswith(f"faultline: {kind} fault in ")
    assert "no_channel.cu:" in headline
    assert headline.endswith("block (0,0,0) thread (0,0,0)")
    assert any(line.startswith(NOTE) for line in rest)


def test_it_prints_every_dimension():
    assert play("without_channel", "0").lines[2:5] == [
        "  dim 0: index 1, extent 2",
        "  dim 1: index 7, extent 3",
        "  dim 2: index 2, extent 4",
    ]


@emulator_only
def test_on_sm_90a_the_kernel_only_traps():
    command = [FOLDER / "subject_90a", "without_channel", "0"]
    lines = subprocess.check_output(command, env=environment(), text=True).splitlines()
    assert lines[1].startswith("CUDA error: ")
    assert lines[3].startswith(NOTE)
