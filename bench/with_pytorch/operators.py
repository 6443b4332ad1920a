"""Prints as JSON the host's time for some operators, and what COUNT more do to memory.

    operators.py COUNT

Run it plainly, and under `faultline run`. With null_driver.c preloaded no kernel runs. Without it,
on a GPU, the times include the driver's and the device's.
"""

from __future__ import annotations

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

ROUNDS, OPERATORS_A_ROUND = 40, 2000
WARM_UP = 100_000  # This many fill the log's notes.
DEPTH = 6  # Of the modules around an operator, as in a transformer.


class Negate(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for _ in range(OPERATORS_A_ROUND):
            torch.neg(x)
        return x


class Wrapper(nn.Module):
    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: torch.Tensor) -> object:
        return self.inner(x)


x, y = torch.ones(4, 8).cuda(), torch.ones(4, 8).cuda()
weight, tokens = torch.ones(10, 8).cuda().requires_grad_(), torch.zeros(2, 3).long().cuda()
deep: nn.Module = Negate()
for _ in range(DEPTH - 1):
    deep = Wrapper(deep)


def repeated(operator: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        for _ in range(OPERATORS_A_ROUND):
            operator()

    return run


def forward_and_backward() -> None:
    result: torch.Tensor = weight
    for _ in range(OPERATORS_A_ROUND // 2):
        result = result.neg()
    torch.autograd.grad(result, weight, weight)


WORK: dict[str, Callable[[], object]] = {
    "`x + y`": repeated(lambda: x + y),
    "A view": repeated(lambda: x.view(8, 4)),
    "An embedding, with its scan": repeated(lambda: nn.functional.embedding(tokens, weight)),
    "An operator six modules deep": lambda: deep(weight),
    "An operator of a forward and a backward pass": forward_and_backward,
}


def microseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / OPERATORS_A_ROUND


def resident_bytes_after(count: int) -> int:
    for _ in range(count // (OPERATORS_A_ROUND * len(WORK))):
        for work in WORK.values():
            work()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


torch.autograd.set_multithreading_enabled(False)  # Waking its thread varies by more than the log.
rounds = [{name: microseconds(work) for name, work in WORK.items()} for _ in range(ROUNDS)]
least = {name: min(each[name] for each in rounds) for name in WORK}
before = resident_bytes_after(WARM_UP * len(WORK))
gained = resident_bytes_after(int(sys.argv[1])) - before
print(json.dumps({"record": "operator_times", "microseconds": least, "bytes_gained": gained}))
