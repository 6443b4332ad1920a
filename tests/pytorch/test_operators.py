"""PyTorch's own CUDA kernels, allocator, streams and graphs work here. The CPU is the reference."""

import copy
import subprocess
import sys

import pytest
import torch
from torch import nn
from torch.nn import functional


def numbers(*shape):
    return torch.rand(*shape, generator=torch.Generator().manual_seed(1))


def assert_same(found, expected, tolerance=1e-4):
    torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance, check_device=False)


ROWS = torch.tensor([1, 7, 1])
OPERATORS = {
    "elementwise": lambda x, rows: (x * 2 + 1).tanh(),
    "half": lambda x, rows: (x.half() + 1).float(),
    "bfloat16": lambda x, rows: (x.bfloat16() * 3).float(),
    "reduction": lambda x, rows: (x.sum(), x.mean(1), x.argmax(0)),
    "index": lambda x, rows: x[rows],
    "index_put": lambda x, rows: x.index_put((rows,), x[:3], accumulate=True),
    "mask": lambda x, rows: x[x > 0.5],
    "embedding": lambda x, rows: functional.embedding(rows, x),
    "softmax": lambda x, rows: x.softmax(1),
    "layer_norm": lambda x, rows: functional.layer_norm(x, [40]),
    "cumsum": lambda x, rows: x.flatten().cumsum(0),
    "sort": lambda x, rows: tuple(x.flatten().sort()),
    "matmul": lambda x, rows: x @ x.t(),
    "compiled by NVRTC": lambda x, rows: x.lgamma(),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator(name):
    x = numbers(8, 40)
    assert_same(OPERATORS[name](x.cuda(), ROWS.cuda()), OPERATORS[name](x, ROWS))


def perceptron():
    return nn.Sequential(nn.Flatten(), nn.Linear(72, 8), nn.GELU(), nn.Linear(8, 3))


def convolutional():
    layers = nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(16, 3))


@pytest.mark.parametrize("make_model", [perceptron, convolutional])
def test_two_steps_of_training(make_model):
    def trained(model, device):
        model.to(device)
        optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
        images, labels = numbers(4, 2, 6, 6).to(device), torch.tensor([0, 1, 2, 1], device=device)
        for _ in range(2):
            optimiser.zero_grad()
            functional.cross_entropy(model(images), labels).backward()
            optimiser.step()
        return model.state_dict()

    torch.manual_seed(0)
    model = make_model()
    # A GPU's convolutions round to TF32 by default.
    assert_same(trained(copy.deepcopy(model), "cuda"), trained(model, "cpu"), tolerance=2e-3)


def test_the_allocator_carves_tensors_from_a_block_and_reuses_them():
    with torch.cuda.stream(torch.cuda.Stream()):  # Each stream has blocks of its own.
        first, second = (torch.empty(100, device="cuda") for _ in range(2))
        address = first.data_ptr()
        assert second.data_ptr() == address + 512
        del first
        assert torch.empty(50, device="cuda").data_ptr() == address


def test_a_side_stream_with_pinned_memory_and_an_event():
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        doubled = numbers(64).pin_memory().to("cuda", non_blocking=True) * 2
    torch.cuda.current_stream().wait_event(side.record_event())
    assert_same(doubled + 1, numbers(64) * 2 + 1)


def test_a_graph_reads_its_input_at_each_replay():
    x = numbers(64).cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x * 2
    for step in (1, 2):
        x += 1
        graph.replay()
        assert_same(y, (numbers(64) + step) * 2)


def test_a_label_beyond_the_classes_ends_in_pytorchs_own_assert():
    script = """
import torch
scores = torch.nn.Linear(8, 3).cuda()(torch.ones(2, 8, device="cuda"))
for label in (2, 3):
    loss = torch.nn.functional.cross_entropy(scores, torch.tensor([0, label], device="cuda"))
    print(loss.item() > 0, flush=True)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "True\n")
    assert "Assertion `t >= 0 && t < n_classes` failed" in result.stderr
    assert "CUDA error: device-side assert triggered" in result.stderr
