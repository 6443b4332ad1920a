"""A user's script. It loads the extension, and then runs the statements that it is given."""

import sys
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).parent
sources = [str(HERE / "operators.cpp"), str(HERE / "kernels.cu")]
load("unported", sources, is_python_module=False, build_directory=str(HERE / "build"))


def numbers(*shape):
    return torch.arange(float(torch.Size(shape).numel())).view(shape).cuda()


def read(x, index, shift=0, spelling=0):
    torch.ops.unported.read_at(x, result, shift, index, spelling)
    print(int(result))


def element(x, row, column, wide=False):
    torch.ops.unported.element(x, result, row, column, wide)
    print(int(result))


def operands(size, last_row):
    rows = torch.arange(300) % size
    rows[-1] = last_row
    return numbers(size), rows.cuda(), numbers(300)


def compare(table, rows, out):
    found = out.cpu()  # After a trap, this raises.
    print(torch.equal(found, table.cpu()[rows.cpu()]))


def look_up(last_row, size=100):
    """Prints whether the extension's lookup agrees with PyTorch's own."""
    tensors = operands(size, last_row)
    torch.ops.unported.gather(*tensors)
    compare(*tensors)


def look_up_in_reused_memory(last_row):
    """PyTorch's allocator gives each of these tables the address of the one before."""
    look_up(49, size=50)
    look_up(119, size=120)
    look_up(last_row)


def look_up_in_a_graph(last_row):
    """The extension's first launch is captured, so fault reporting is set up in the capture."""
    table, rows, out = operands(100, 0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        torch.ops.unported.gather(table, rows, out)
    for row in (1, 2, last_row):
        rows[-1] = row
        graph.replay()
        compare(table, rows, out)


result = numbers(1)
exec(sys.argv[1])
