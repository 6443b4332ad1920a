"""A user's script. It loads the extension, and then runs the statements that it is given."""

import ctypes
import faulthandler
import sys
import threading
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).parent
sources = [str(HERE / "operators.cpp"), str(HERE / "kernels.cu")]
library = load("unported", sources, is_python_module=False, build_directory=str(HERE / "build"))


def numbers(*shape):
    return torch.arange(float(torch.Size(shape).numel())).view(shape).cuda()


def read(x, index, shift=0, spelling=0):
    torch.ops.unported.read_at(x, result, shift, index, spelling)
    print(int(result))


def read_address(x, index):
    torch.ops.unported.read_address(x.data_ptr(), result, index)
    print(int(result))


def take_pointers_with_and_without_the_gil():
    """A storage that only Python keeps alive takes the GIL whenever C++ gets a reference to it."""
    is_aligned, storages = torch.ops.unported.is_aligned, []
    for _ in range(20):
        is_aligned(x := torch.ones(8))
        storages.append(x.untyped_storage())

    def without_the_gil():
        kept = [torch.ones(2) for _ in range(2000)]
        print(sum(map(is_aligned, kept)))

    faulthandler.dump_traceback_later(120, exit=True)
    sys.setswitchinterval(1e-4)
    (worker := threading.Thread(target=without_the_gil)).start()
    with_the_gil = ctypes.PyDLL(library).first_is_aligned
    while worker.is_alive():
        with_the_gil()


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
