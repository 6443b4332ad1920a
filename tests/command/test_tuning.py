"""Each way of sparing a check does spare it, and changes no result or report."""

import re

import pytest
from commands import DEVICE, FLAGS, NVCC, plain_program, run, start, summary
from markers import PROGRAMS

from tests.support.skips import not_applicable

COUNT = 64 * 50 - 7
# The most instructions that each may execute, as a multiple of a plain build's.
COSTS = {"elementwise": 1, "streaming": 1.3, "split_warp": 1.15, "pipelined": 1.4}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    run(folder, NVCC, *FLAGS, PROGRAMS / "tuned.cu", "-o", "checked").succeeded()
    return folder / "checked"


@pytest.mark.parametrize("kernel", COSTS)
def test_the_results_are_a_plain_builds(checked, kernel, tmp_path):
    expected = start([plain_program("tuned.cu"), kernel], tmp_path).succeeded().output
    assert start(["timeout", "60", checked, kernel], tmp_path).succeeded().output == expected


@pytest.mark.parametrize("kernel", COSTS)
def test_the_same_sizes_fault_once_the_buffer_is_one_short(checked, kernel, tmp_path):
    record = start(["timeout", "60", checked, kernel, "1"], tmp_path).fault()
    assert summary(record)[1:] == ([COUNT - 1], [COUNT - 1], "tuned.cu")
    assert record["thread"] == [(COUNT - 1) % 64, 0, 0]


@not_applicable(DEVICE != "emulator", "only the emulator counts instructions")
@pytest.mark.parametrize("kernel", COSTS)
def test_it_executes_few_more_instructions(checked, kernel, tmp_path):
    def executed(program):
        said = start([program, kernel], tmp_path, CUDA_EMULATOR_COUNTS="1").succeeded().errors
        [(symbol, count)] = re.findall(rf"emulator: (\S+{kernel}\S+) executed (\d+)", said)
        return symbol, int(count)

    (_, plain), (symbol, count) = map(executed, (plain_program("tuned.cu"), checked))
    assert symbol.endswith("_faultline") == (kernel != "elementwise")
    assert count <= COSTS[kernel] * plain
