"""`faultline run` on an extension that is not ported, with PyTorch's own CUDA allocator, streams
and graphs. Under a CPU build of PyTorch, the emulator runs the cases that need none of those."""

import sys
from pathlib import Path

import pytest
import torch

from tests.command.commands import ARCHITECTURE, run, summary

EXTENSION = Path(__file__).resolve().parent / "extension"
EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}

needs_cuda = pytest.mark.skipif(torch.version.cuda is None, reason="it takes PyTorch's CUDA build")
each_scenario = pytest.mark.parametrize(
    ("scenario", "lookups", "settings"),
    [
        pytest.param("eager", 1, {}, id="eager"),
        pytest.param("reused_memory", 3, {}, id="reused memory"),
        pytest.param("reused_memory", 3, EXPANDABLE, id="expandable segments", marks=needs_cuda),
        pytest.param("graph", 3, {}, id="graph", marks=needs_cuda),
    ],
)


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    common = {
        "FAULTLINE_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
        "TORCH_CUDA_ARCH_LIST": f"{ARCHITECTURE[:-1]}.{ARCHITECTURE[-1]}",
    }

    def under_faultline(scenario, last_row, **settings):
        command = [sys.executable, EXTENSION / "train.py", scenario, last_row]
        return run(folder, *command, **common, **settings)

    said = under_faultline("eager", 0).succeeded().errors
    assert "gather.cu: 3 of 3 accesses checked (100%)" in said
    return under_faultline


@each_scenario
def test_the_last_row_is_no_fault(train, scenario, lookups, settings):
    result = train(scenario, 99, **settings).succeeded()
    assert result.output.split() == ["True"] * lookups
    assert "no known bound" not in result.errors


@each_scenario
def test_the_row_after_it_is_one(train, scenario, lookups, settings):
    """PyTorch rounds the table's 400 bytes up to 512, so the GPU itself sees nothing wrong."""
    result = train(scenario, 100, **settings)
    record = result.fault()
    assert (result.status, result.output.split()) == (1, ["True"] * (lookups - 1))
    assert summary(record) == ("table", [100], [100], "gather.cu")
    assert (record["kernel"], record["access"], record["space"]) == ("gather", "read", "global")
    assert Path(record["file"]).read_text().splitlines()[record["line"] - 1].endswith("// faults")
