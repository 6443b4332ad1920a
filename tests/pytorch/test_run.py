"""`faultline run` on an extension that is not ported, with PyTorch's own CUDA tensors.

PyTorch's allocator carves tensors from one block, so unchecked, each overrun here goes unnoticed.
"""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.command.commands import run, start, summary

PYTHON = sys.executable
EXTENSION = Path(__file__).resolve().parent / "extension"
NAMES = ["x", "x", "x", "x", "maybe", "maybe", "x"]  # For each spelling in operators.cpp.
KERNELS = (EXTENSION / "kernels.cu").read_text().splitlines()
EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}

each_lookup = pytest.mark.parametrize(
    ("function", "settings"),
    [
        pytest.param("look_up_in_reused_memory", {}, id="reused memory"),
        pytest.param("look_up_in_reused_memory", EXPANDABLE, id="expandable segments"),
        pytest.param("look_up_in_a_graph", {}, id="graph"),
    ],
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project") / "extension"
    shutil.copytree(EXTENSION, folder)
    (folder / "build").mkdir()
    said = run(folder, PYTHON, "train.py", "read(numbers(4), 3)").succeeded().errors
    assert re.search(r"kernels.cu: checks on (\d+) of \1 global \(100%\) memory", said)
    assert "left checked files" not in said
    assert not list((folder / "build").iterdir())
    return folder


def train(project, statements, *options, **settings):
    return run(project, *options, PYTHON, "train.py", statements, **settings)


def test_a_fault_names_the_tensor_and_comes_after_the_traceback(project):
    statements = "x, y = numbers(128), numbers(128); read(y, 0); read(x, 128)"
    result = start(["faultline", "run", "python3", "train.py", statements], project)
    record = result.fault()
    assert summary(record) == ("x", [128], [128], "kernels.cu")
    assert KERNELS[record["line"] - 1].endswith("// reads")
    assert record["bound_at"].startswith(f"{project}/operators.cpp:")
    assert record["bound_note"] == "inferred from the tensor's shape and strides"
    assert (
        'read of "x" (passed as source): index 128'
        in result.errors.partition("Error: CUDA error")[2]
    )
    assert "building" not in result.errors  # The fixture's run has built it.


def test_a_fault_leads_to_the_python_call_in_the_model(project):
    lines = (project / "train.py").read_text().splitlines()
    call = 1 + lines.index("    torch.ops.unported.read_at(x, result, shift, index, spelling)")
    record = train(project, "read(numbers(4), 3)\nread(numbers(4), 4)").fault()
    assert record["model_line"] == f"{project}/train.py:{call}"
    assert record["python_calls"][0] == "<string>:2 in <module>"
    assert f"{record['model_line']}\n  |     torch.ops.unported.read_at(" in record["report"]
    assert "model_line" not in train(project, "read(numbers(4), 4)", "--no-operators").fault()


def test_a_fault_in_a_backward_pass_leads_to_its_forward_call(project):
    statements = """
class Doubled(torch.autograd.Function):
    forward = staticmethod(lambda context, x: 2 * x)
    backward = staticmethod(lambda context, gradient: read(gradient.contiguous(), 4))
y = Doubled.apply(numbers(4).requires_grad_())
y.sum().backward()
"""
    record = train(project, statements).fault()
    assert (record["backward_node"], record["forward_line"]) == ("DoubledBackward", "<string>:5")


def test_a_crash_in_a_checked_launch_has_one_record_with_both_lines(project):
    [record] = train(project, "read_address(numbers(4), 1 << 30)", "--ignore", "read_at").records
    assert (record["kind"], record["kernel"]) == ("crash", "read_at")
    assert Path(record["file"]).name == "kernels.cu"
    assert record["model_line"].startswith(f"{project}/train.py:")


@pytest.mark.parametrize(("spelling", "name"), [*enumerate(NAMES)])
def test_every_spelling_gives_a_bound(project, spelling, name):
    record = train(project, f"read(numbers(10), 10, spelling={spelling})").fault()
    assert summary(record) == (name, [10], [10], "kernels.cu")


def test_a_view_is_bounded_by_its_reach_or_on_request_by_its_storage(project):
    column = "read(numbers(4, 8)[:, 2], {})"  # It reaches elements 2 to 26.
    assert train(project, column.format(24)).succeeded().output == "26\n"
    record = train(project, column.format(25)).fault()
    assert (record["index"], record["extents"]) == ([25], [25])
    assert record["bound_note"].endswith("run with --bounds storage.")
    assert train(project, column.format(25), "--bounds", "storage").succeeded().output == "27\n"
    record = train(project, column.format(30), "--bounds", "storage").fault()
    assert (record["index"], record["extents"]) == ([32], [32])
    assert "--bounds" not in record["bound_note"]


def test_a_tensor_ends_where_its_storage_does(project):
    record = train(project, "x = numbers(64); x.untyped_storage().resize_(40); read(x, 10)").fault()
    assert summary(record) == ("x", [10], [10], "kernels.cu")
    assert record["bound_note"] == "inferred from the tensor's storage"


def test_a_pointer_into_a_neighbour_is_no_fault(project):
    statements = """
x, y = numbers(128), numbers(128)
read(x, 0), read(y, 0)
read(y, 1, shift=-1)
read(x, -1, shift=128)
read(x[:4], 3)
read(x, 127)
for i in range(100): read(y[i:i + 1], 0)
read(y, 127)
"""
    expected = [0, 0, 0, 127, 3, 127, *range(100), 127]
    assert train(project, statements).succeeded().output.split() == list(map(str, expected))


def test_a_view_of_an_earlier_call_bounds_nothing(project):
    statements = """
torch.ops.unported.is_aligned(result)  # It keeps its first tensor.
x = numbers(100)
part = x[:10]
read(part, 9), read_address(x, 99)
torch.ops.unported.is_aligned(part), read_address(x, 98)
read(part, 8, spelling=6), read_address(x, 97)
read(torch.from_dlpack(part), 7), read_address(x, 96)
address = x.data_ptr()
del x, part
y = torch.arange(120.0).cuda()
assert y.data_ptr() == address
read_address(y, 119), read_address(y, 120)
"""
    result = train(project, statements)
    assert result.output.split() == list(map(str, [9, 99, 98, 8, 97, 7, 96, 119]))
    assert summary(result.fault()) == ("source", [120], [120], "kernels.cu")


def test_a_tensor_in_the_launch_itself_is_the_right_one(project):
    statements = "torch.ops.unported.sum(numbers(4, 4).t(), result, 15); print(int(result))"
    assert train(project, statements).succeeded().output == "15\n"


def test_a_workspace_is_as_large_as_was_asked_for(project):
    read = "torch.ops.unported.read_workspace(30, result, {}); result.cpu(); print('read'); "
    result = train(project, read.format(29) + read.format(30))
    assert (result.output, result.fault()["extents"]) == ("read\n", [30])
    assert result.fault()["bound_note"].endswith("PyTorch's allocator was asked for")


def test_a_tensor_is_reported_in_its_own_shape_and_dtype(project):
    record = train(project, "read(numbers(2, 30, 2), 173)").fault()
    assert summary(record) == ("x", [2, 26, 1], [2, 30, 2], "kernels.cu")
    assert record["element_type"] == "float32"
    assert record["arguments"] == 'source = "x" [2, 30, 2], "result" [1], index = 173'


def test_threads_with_and_without_the_gil_do_not_deadlock(project):
    result = train(project, "take_pointers_with_and_without_the_gil()")
    assert result.succeeded().output == "2000\n"


@pytest.mark.parametrize("wide", [False, True])
def test_an_accessor_is_checked_by_dimension(project, wide):
    result = train(
        project, f"x = numbers(3, 4); element(x, 2, 3, {wide}); element(x, 0, 4, {wide})"
    )
    assert result.output == "11\n"
    assert summary(result.fault()) == ("matrix", [0, 4], [3, 4], "kernels.cu")
    assert result.fault()["dim"] == 1


@each_lookup
def test_the_last_row_is_no_fault(project, function, settings):
    result = train(project, f"{function}(99)", **settings).succeeded()
    assert result.output.split() == ["True"] * 3
    assert "no known bound" not in result.errors


@each_lookup
def test_the_row_after_it_is_one(project, function, settings):
    """PyTorch rounds the table's 400 bytes up to 512, so the GPU itself sees nothing wrong."""
    result = train(project, f"{function}(100)", **settings)
    record = result.fault()
    assert (result.status, result.output.split()) == (1, ["True"] * 2)
    assert summary(record) == ("table", [100], [100], "kernels.cu")
    assert (record["kernel"], record["access"], record["space"]) == ("gather", "read", "global")
    assert KERNELS[record["line"] - 1].endswith("// gathers")


def test_workers_under_torchrun_give_their_ranks(project):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    statements = "import os; read(numbers(4), 3 + int(os.environ['RANK']))"
    assert run(project, PYTHON, *launcher, "train.py", statements).fault()["process_rank"] == 1


def test_an_extension_and_triton_share_one_process(project, programs):
    statements = f"""
import sys; sys.path.append({str(programs)!r})
from kernels import copy_vectors
read(numbers(4), 4)
copy_vectors[(1,)](numbers(7), numbers(8), 8)
read(numbers(5), 5, spelling=4)
"""
    records = train(project, statements, "--keep-going").records
    assert [(each["name"], each["extents"], "program" in each) for each in records] == [
        ("x", [4], False),
        ("wide", [7], True),
        ("maybe", [5], False),
    ]
    assert records[1]["kernel"] == "copy_vectors"


def test_a_tensor_with_a_stride_of_zero_is_bounded_by_its_storage(project):
    restrided = "read(numbers(4, 8).as_strided((2, 8), (0, 1)), {})"
    assert train(project, restrided.format(31)).succeeded().output == "31\n"
    assert train(project, restrided.format(32)).fault()["extents"] == [32]


def test_an_ordinary_run_afterwards_is_not_checked(project):
    result = start([PYTHON, "train.py", "read(numbers(4), 4)"], project).succeeded()
    assert "faultline" not in result.errors
