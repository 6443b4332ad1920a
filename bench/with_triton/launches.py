"""Prints as JSON the host's time for a launch with three tensors, and what COUNT more do to memory.

    launches.py COUNT

Run it plainly, and under `faultline run`. Each of those launches has a new shape and a new number.
"""

from __future__ import annotations

import json
import resource
import sys
import time
from pathlib import Path

import torch

from bench.with_triton.kernels import add

ROUNDS, LAUNCHES_A_ROUND = 25, 2000
WARM_UP = 40_000  # This many fill the runtime's tables of recent launches.

out, x, y = (torch.empty(4, 8, 16, device="cuda") for _ in range(3))


def microseconds() -> float:
    """The launches are captured, so that neither a GPU nor the emulator has to run them."""
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        start = time.perf_counter()
        for _ in range(LAUNCHES_A_ROUND):
            add[(1,)](out, x, y, -1, num_warps=1)
        return 1e6 * (time.perf_counter() - start) / LAUNCHES_A_ROUND


def resident_bytes_after(numbers: range) -> int:
    for n in numbers:
        add[(1,)](out, x.as_strided((1, 8), (n + 1, 1)), y, -1 - n, num_warps=1)
    torch.cuda.synchronize()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


least = min(microseconds() for _ in range(ROUNDS))
before = resident_bytes_after(range(WARM_UP))
after = resident_bytes_after(range(WARM_UP, WARM_UP + int(sys.argv[1])))
print(json.dumps({"microseconds": least, "bytes_gained": after - before}))
