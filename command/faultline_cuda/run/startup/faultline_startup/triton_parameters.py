"""Matches the arguments that Triton's launcher is given to the parameters of the kernel's PTX."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

# As the runtime spells each type of number.
NUMBER_TYPES = {
    **{f"i{bits}": f"int{bits}_t" for bits in (32, 64)},
    **{f"u{bits}": f"uint{bits}_t" for bits in (32, 64)},
    **{"i1": "bool", "u1": "bool", "fp32": "float", "f32": "float", "fp64": "double"},
}
MOST_SCRATCH_POINTERS = 2  # Triton adds these after a kernel's own parameters.


class Mismatch(Exception):
    def __init__(self) -> None:
        super().__init__("its parameters do not match its signature")


class Argument(NamedTuple):
    """An argument, or one member of a tuple."""

    name: str
    type: Any  # As Triton spells it, such as "*fp32". That of a tuple is a tuple.
    path: tuple[int, ...]  # The indices that find it among the launcher's arguments.


class Parameter(NamedTuple):
    name: str
    number_type: str = ""
    tensor_path: tuple[int, ...] = ()  # Empty unless it is a pointer.


def _members(argument: Argument) -> Iterator[Argument]:
    if not isinstance(argument.type, tuple):
        yield argument
        return
    fields = getattr(argument.type, "_fields", None)
    for n, each in enumerate(argument.type):
        name = f"{argument.name}.{fields[n]}" if fields else f"{argument.name}[{n}]"
        yield from _members(Argument(name, each, (*argument.path, n)))


def passed_arguments(signature: Mapping[str, Any], constants: Mapping[str, Any]) -> list[Argument]:
    """Those that are not compiled in. The launcher's own arguments come first, and their number
    depends on the release, so a path counts from the end."""
    given = [
        Argument(name, kind, (n - len(signature),))
        for n, (name, kind) in enumerate(signature.items())
        if name not in constants
    ]
    return [each for whole in given for each in _members(whole) if each.type != "constexpr"]


def declarations_in(ptx: str) -> list[str]:
    """Such as ".param .u32 add_param_3"."""
    header = re.search(r"\.entry\s+\S+?\s*\(([^)]*)\)", ptx)
    return re.findall(r"\.param[^,\n]*", header[1]) if header else []


def _numbers_of_descriptor(kind: str, declarations: Sequence[str]) -> int:
    """How many numbers follow a descriptor's first parameter, with which `declarations` starts.

    A tensor map has its shape and strides. A plain pointer has them twice, with flags between."""
    rank = kind.partition("[")[2].partition("]")[0].count(",") + 1
    if "[" in declarations[0]:
        return 2 * rank
    flags = 0
    while re.search(r"\.[ub]8 ", declarations[1 + 2 * rank + flags]):
        flags += 1
    return 4 * rank + flags


def parameters_of(arguments: Sequence[Argument], declarations: Sequence[str]) -> list[Parameter]:
    found: list[Parameter] = []
    marks_pointers = any(".ptr" in each for each in declarations)
    try:
        for name, kind, path in arguments:
            rest = declarations[len(found) :]
            is_descriptor = kind.startswith("tensordesc")
            is_pointer = kind.startswith("*") or (is_descriptor and "[" not in rest[0])
            if marks_pointers and is_pointer != (".ptr" in rest[0]):
                raise Mismatch
            found.append(Parameter(name, NUMBER_TYPES.get(kind, ""), path if is_pointer else ()))
            if is_descriptor:
                found += [Parameter(name)] * _numbers_of_descriptor(kind, rest)
    except IndexError:
        raise Mismatch from None
    scratch = len(declarations) - len(found)
    if not 0 <= scratch <= MOST_SCRATCH_POINTERS:
        raise Mismatch
    return found + [Parameter("Triton's scratch memory")] * scratch


def with_pointers_marked(ptx: str, parameters: Sequence[Parameter]) -> str:
    """Older releases leave out .ptr, by which the pass tells a pointer from a 64-bit offset."""
    for declared, parameter in zip(declarations_in(ptx), parameters):
        if parameter.tensor_path and ".ptr" not in declared:
            ptx = ptx.replace(declared, declared.replace("64 ", "64 .ptr .align 1 ", 1), 1)
    return ptx
