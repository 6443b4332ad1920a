"""Reads a CompiledKernel, in each of the forms that Triton has given it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class KernelFacts(NamedTuple):
    ptx: str
    signature: dict[str, Any]  # The type of each argument that the launcher is given, by name.
    constants: dict[str, Any]  # The arguments that are compiled in: each constexpr, None and 1.
    warps: int
    stages: int
    file: str | None  # That of its source, unless it was compiled in another process.
    assemble: Callable[[str], bytes]  # Runs Triton's ptxas on some PTX, with this kernel's options.
    options: str  # It differs if those options or that ptxas do.


class Release(NamedTuple):
    """The names of a CompiledKernel's attributes, and how to read the rest."""

    module: str
    function: str
    launchers: tuple[str, ...]  # It has one of these.
    name_of: Callable[[Any], str]
    facts_of: Callable[[Any], KernelFacts]


def _by_name(values: Mapping[Any, Any], names: Sequence[str]) -> dict[str, Any]:
    """A key is a name, a position, or a path of positions. Members of tuples are left out."""
    named = {}
    for key, value in values.items():
        first, *rest = key if isinstance(key, tuple) else (key,)
        if str(first).isdigit():
            first = names[int(first)] if names else f"argument {int(first) + 1}"
        if not rest:
            named[first] = value
    return named


def _file_of(function: Any) -> str | None:
    code = getattr(getattr(function, "fn", None), "__code__", None)
    return code.co_filename if code else None


def _facts_from_3_0(kernel: Any) -> KernelFacts:
    metadata = kernel.metadata
    function = getattr(kernel.src, "fn", None)  # A kernel that was compiled from IR has none.
    names = function.arg_names if function is not None else []
    backend = sys.modules["triton.compiler.compiler"].make_backend(metadata.target)
    return KernelFacts(
        kernel.asm["ptx"],
        _by_name(kernel.src.signature, names),
        _by_name(getattr(kernel.src, "constants", {}), names),
        metadata.num_warps,
        metadata.num_stages,
        _file_of(function),
        lambda ptx: backend.make_cubin(ptx, {}, metadata, metadata.target.arch),
        kernel.hash,
    )


def _facts_in_2_2(kernel: Any) -> KernelFacts:
    """It keeps no signature, so the types come from the IR, which has none for a constant.
    It also adds a code for the arguments to the kernel's name, which the copy does without."""
    compiler, function = sys.modules["triton.compiler.compiler"], kernel.fn
    constants = _by_name(kernel.constants, function.arg_names)
    header = kernel.asm["ttir"].partition("tt.func public")[2].partition("\n")[0]
    types = iter(re.findall(r"%arg\d+: (\*|\w+)", header.replace("!tt.ptr", "*")))
    given = [each.name for each in function.params if not each.is_constexpr]
    target = kernel.metadata["target"]
    if isinstance(target, dict):  # It has been read from the cache.
        target = compiler.CudaTargetDescriptor(**target)
    return KernelFacts(
        kernel.asm["ptx"].replace(kernel.metadata["name"], function.__name__),
        {name: "constexpr" if name in constants else next(types) for name in given},
        constants,
        kernel.num_warps,
        kernel.num_stages,
        _file_of(function),
        lambda ptx: compiler.ptx_to_cubin(ptx, target),
        f"{target} {compiler.path_to_ptxas()}",
    )


RELEASE_3 = Release("module", "function", ("_run", "run"), lambda k: k.name, _facts_from_3_0)
RELEASE_2_2 = Release(
    "cu_module", "cu_function", ("c_wrapper",), lambda k: k.fn.__name__, _facts_in_2_2
)


def release_of(kernel_class: Any) -> Release | None:
    """None if the hook is missing."""
    if not hasattr(kernel_class, "_init_handles"):
        return None
    if hasattr(kernel_class, "launch_metadata"):
        return RELEASE_3
    return RELEASE_2_2 if hasattr(kernel_class, "assemble_tensormap_to_arg") else None
