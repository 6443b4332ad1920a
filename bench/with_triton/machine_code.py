"""Prints as JSON the machine code of the tensor-core kernels, raw and checked, for two targets.

Run it under `faultline run`. It needs no GPU.
"""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

import triton
from faultline_startup.triton_copies import checked_copy
from faultline_startup.triton_releases import RELEASE_3
from triton.backends.compiler import GPUTarget

from bench.families import Work
from bench.machine_code import CHECKED_COPY, Kernel, read_kernels
from bench.main_loop import main_loop
from bench.with_triton import kernels

SIZES = ("rows", "columns", "depth", "length")
# On sm_90. A warpgroup's product takes 64 rows and a depth of 16, and attention has two products.
WORK = {"matmul": Work("a tile step", "HGMMA", 4), "attention": Work("a tile of keys", "HGMMA", 16)}


def compiled(name: str, architecture: int) -> Any:
    """For arguments that are all multiples of 16."""
    function, constants = getattr(kernels, name), kernels.CONSTANTS[name]
    passed = [each for each in function.arg_names if each not in constants]
    signature = {each: "i32" if each in SIZES else "*fp16" for each in passed}
    signature.update(dict.fromkeys(constants, "constexpr"))
    aligned = {(n,): [["tt.divisibility", 16]] for n in range(len(passed))}
    source = triton.compiler.ASTSource(function, signature, constants, aligned)
    return triton.compile(source, GPUTarget("cuda", architecture, 32), kernels.OPTIONS)


def figures(kernel: Kernel) -> dict[str, object]:
    products = [text for text in kernel.instructions if "MMA" in text]
    return {
        "instructions": len(kernel.instructions),
        "registers": kernel.registers,
        "stack_bytes": kernel.stack_bytes,
        "accesses": kernel.accesses,
        "products": len(products),
        "warpgroup_products": sum("HGMMA" in text for text in products),
        "waits_for_products": sum("gsb0" in text for text in products),
    }


def measure(name: str, architecture: int) -> list[dict[str, object]]:
    kernel = compiled(name, architecture)
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(kernel.asm["cubin"])
        raw = read_kernels(Path(file.name))[name]
    copy = checked_copy(RELEASE_3.facts_of(kernel), raw.registers)
    checked = read_kernels(copy.folder / "cubin")[name + CHECKED_COPY]
    about = {"kernel": name, "architecture": architecture, "unit": WORK[name].unit}
    rows: list[dict[str, object]] = []
    for form, code in (("baseline", raw), ("checked", checked)):
        loop = main_loop(code, WORK[name]).figures() if architecture == 90 else None
        rows.append({**about, "form": form, "loop": loop, **figures(code)})
    return rows


print(json.dumps([row for n in kernels.CONSTANTS for a in (80, 90) for row in measure(n, a)]))
