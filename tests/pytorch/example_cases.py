"""What the installed extension does. test_example.py builds it, and chooses among these by name.

Those that end in with_its_bug run on a checked build of a copy with its fixes undone.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from wkv_torch import CHECKED, shift, wkv


def inputs(tokens=5, device="cpu"):
    torch.manual_seed(0)
    shapes = [(2, tokens, 128)] * 4 + [(2, 64)]
    return [(0.5 * torch.randn(shape)).to(device).requires_grad_() for shape in shapes]


def report_of(function, *arguments, **options):
    with pytest.raises(RuntimeError) as caught:
        function(*arguments, **options)
    return str(caught.value)


def test_the_environment_chose_the_mode():
    assert int(os.environ["FAULTLINE_CHECKED"]) == CHECKED


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda r: r, "It is in host memory"),
        (lambda r: r.double(), "Expected float32, got float64"),
        (lambda r: r[0], "Expected rank 3, got rank 2"),
        (lambda r: r[:, :, :64], "Shape [2, 5, 64] with strides (640, 128, 1) is not contiguous"),
    ],
)
def test_a_binding_error_is_a_report(change, reason):
    r, *rest = inputs()
    report = report_of(wkv, change(r), *rest)
    assert report.startswith(f'faultline: cannot bind "r"\n  why   {reason}')
    assert 'fl::from_torch<input>(r, "r")' in report


def test_a_binding_error_is_filed_when_checked():
    report_of(shift, torch.ones(1, 2, 3, dtype=torch.int8))
    [file] = Path(os.environ["FAULTLINE_REPORT_DIR"]).glob(f"*-{os.getpid()}.jsonl")
    record = json.loads(file.read_text().splitlines()[-1])
    assert [record[key] for key in ("kind", "name", "extents")] == ["bad_binding", "x", [1, 2, 3]]


def test_the_host_loop_and_its_gradient():
    x = torch.arange(24.0).view(2, 3, 4).transpose(1, 2).requires_grad_()
    y = shift(x)
    assert torch.equal(y, torch.nn.functional.pad(x, (0, 0, 1, -1)))
    y.sum().backward()
    assert x.grad[0, :, 0].tolist() == [1, 1, 1, 0]


def test_a_fault_in_the_forward_pass_with_its_bug():
    report = report_of(shift, torch.ones(2, 4, 8), -1)
    assert report.startswith('faultline: out-of-bounds read of "x", dim 1: index 4, extent 4\n')
    assert "x(b, t - by, c)" in report


def test_a_fault_in_the_backward_pass_with_its_bug():
    loss = shift(torch.ones(2, 4, 8, requires_grad=True)).sum()
    report = report_of(loss.backward)
    assert report.startswith('faultline: out-of-bounds read of "x", dim 1: index 4, extent 4\n')


def wkv_by_definition(r, k, v, w, u):
    r, k, v, w = (x.double().unflatten(2, u.shape) for x in (r, k, v, w))
    tokens = range(r.shape[1])

    def term(t, s):
        weight = u if s == t else (-w[:, min(s, t) + 1 : max(s, t)].exp().sum(1)).exp()
        return (r[:, t] * weight * k[:, s]).sum(-1, keepdim=True) * v[:, s]

    return torch.stack([sum(term(t, s) for s in tokens) for t in tokens], 1).flatten(2).float()


def result_and_gradients(function, given, loss):
    y = function(*given)
    return [y, *torch.autograd.grad(loss(y), given)]


@pytest.mark.parametrize("loss", [torch.sum, torch.linalg.vector_norm], ids=["sum", "norm"])
def test_the_kernels_match_the_definition(loss):
    found = result_and_gradients(wkv, inputs(device="cuda"), loss)
    expected = result_and_gradients(wkv_by_definition, inputs(), loss)
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3, check_device=False)


def test_the_kernels_run_on_the_current_stream():
    """Only work on that stream is captured, so the replay would otherwise leave y as it was."""
    given = [x.detach() for x in inputs(device="cuda")]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = wkv(*given)
    given[2] *= 2
    graph.replay()
    expected = wkv_by_definition(*(x.cpu() for x in given))
    torch.testing.assert_close(y.cpu(), expected, rtol=1e-3, atol=1e-3)


def test_one_tensor_left_on_the_host_is_refused():
    *on_device, _ = inputs(device="cuda")
    report = report_of(wkv, *on_device, inputs()[-1])
    assert report.startswith('faultline: cannot bind "u"\n  why   It is in host memory')


def test_a_kernel_fault_in_the_backward_pass_with_its_bug():
    # A trap costs a process its CUDA context, so this has a process of its own.
    result = subprocess.run([sys.executable, __file__], capture_output=True, text=True, check=False)
    assert result.stdout.startswith('faultline: out-of-bounds access to "buf": index 254')
    assert "buf(t - 2) = " in result.stdout


if __name__ == "__main__":
    print(report_of(wkv(*inputs(257, "cuda")).sum().backward), flush=True)
