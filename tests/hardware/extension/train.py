"""A user's script: train.py SCENARIO LAST_ROW. Each scenario ends by looking that row up in a
table of 100, and prints whether each lookup agrees with PyTorch's own."""

import sys
from pathlib import Path

import torch
from torch.utils import cpp_extension

if torch.version.cuda is None:
    from tests.support.emulated_torch import to_device
else:
    to_device = torch.Tensor.cuda

HERE = Path(__file__).parent
ROWS = 100
sources = [str(HERE / "operators.cpp"), str(HERE / "gather.cu")]
cpp_extension.load("lookup", sources, is_python_module=False)
gather_into = torch.ops.lookup.gather_into


def operands(last_row, size=ROWS):
    rows = torch.arange(300) % size
    rows[-1] = last_row
    return [to_device(x) for x in (torch.arange(size) / 2, rows, torch.zeros(300))]


def compare(table, rows, out):
    found = out.cpu()  # After a trap, this raises.
    print(torch.equal(found, table.cpu()[rows.cpu()]), flush=True)


def look_up(last_row, size=ROWS):
    tensors = operands(last_row, size)
    gather_into(*tensors)
    compare(*tensors)


def reused_memory(last_row):
    """PyTorch's CUDA allocator gives each of these tables the address of the one before."""
    look_up(49, size=50)
    look_up(119, size=120)
    look_up(last_row)


def graph(last_row):
    """The extension's first launch is captured, so the fault channel is set up in the capture."""
    table, rows, out = operands(0)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        gather_into(table, rows, out)
    for row in (1, 2, last_row):
        rows[-1] = row
        captured.replay()
        compare(table, rows, out)


SCENARIOS = {"eager": look_up, "reused_memory": reused_memory, "graph": graph}
SCENARIOS[sys.argv[1]](int(sys.argv[2]))
