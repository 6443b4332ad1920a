"""The kit's second command: the tests that the manifest lists, one on each core."""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from tools.kit import layout, machine
from tools.kit.runner import Runner, Step

PYTHON = "python3"  # In the manifest, it stands for the Python that runs the kit.
# A first step names what the machine lacks, which would otherwise fail many tests at once.
HAS_EVERYTHING = """\
import jsonschema, pytest, torch, tree_sitter, tree_sitter_cuda, triton
print("PyTorch", torch.__version__, "on", torch.cuda.get_device_name())
"""


def run_tests(runner: Runner, steps: list[Step]) -> None:
    name = f"Python {layout.PYTHON_VERSION} has the packages, and PyTorch sees the GPU"
    steps = [Step(name, [PYTHON, "-c", HAS_EVERYTHING]), *steps]

    def run(step: Step) -> None:
        command = [sys.executable if word == PYTHON else word for word in step.command]
        runner.run(replace(step, command=command))

    with ThreadPoolExecutor(machine.CORES) as pool:
        list(pool.map(run, steps))
