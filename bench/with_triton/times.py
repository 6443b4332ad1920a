"""Prints the device's time for the matmul and the attention, as records for the GPU kit.

    times.py SIDE LENGTH

SIDE is that of the square matrices, and LENGTH is the attention's. Run it plainly, and under
`faultline run`. As in bench/replay.hpp, a launch is captured in a graph and replayed.
"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable

import torch

from bench.with_triton.kernels import CONSTANTS, OPTIONS, attention, matmul

REPETITIONS, REPETITION_SECONDS, MOST_RUNS = 5, 0.02, 2000


def random(*shape: int) -> torch.Tensor:
    return (torch.rand(shape) - 0.5).half().cuda()


def seconds_of(graph: torch.cuda.CUDAGraph, runs: int) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(runs):
        graph.replay()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1e3 / runs


def print_time(workload: str, flops: int, launch: Callable[[], object]) -> None:
    launch()  # This compiles it.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        launch()
    runs = min(math.ceil(REPETITION_SECONDS / seconds_of(graph, 1)), MOST_RUNS)
    _, *seconds = (seconds_of(graph, runs) for _ in range(REPETITIONS + 1))  # One is a warm-up.
    record = {"record": "triton_time", "workload": workload, "flops": flops, "seconds": seconds}
    print(json.dumps(record), flush=True)


def time_matmul(side: int) -> None:
    constants = CONSTANTS["matmul"]
    tensors = [random(side, side) for _ in range(3)]
    kernel = matmul[(math.ceil(side / constants["TILE"]),) * 2]
    print_time(
        f"matmul/{side}",
        2 * side**3,
        lambda: kernel(*tensors, side, side, side, **constants, **OPTIONS),
    )


def time_attention(length: int) -> None:
    constants = CONSTANTS["attention"]
    tensors = [random(length, constants["WIDTH"]) for _ in range(4)]
    kernel = attention[(math.ceil(length / constants["QUERIES"]),)]
    print_time(
        f"attention/{length}",
        4 * length**2 * constants["WIDTH"],
        lambda: kernel(*tensors, length, **constants, **OPTIONS),
    )


time_matmul(int(sys.argv[1]))
time_attention(int(sys.argv[2]))
