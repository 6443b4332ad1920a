"""Makes a Triton kernel's checked copy, in the command's cache."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .run_folder import CHECKED_BUILDS, run_script
from .triton_parameters import (
    Parameter,
    declarations_in,
    parameters_of,
    passed_arguments,
    with_pointers_marked,
)
from .triton_releases import KernelFacts


class CheckedCopy(NamedTuple):
    folder: Path  # It has the cubin, and the pass's description of it.
    parameters: list[Parameter]  # Those of the original.


def _with_own_file(ptx: str, file: str | None) -> str:
    """Triton's cache gives equal kernels the PTX of whichever file it compiled first."""
    if file is None or not Path(file).is_file():
        return ptx
    escaped = "".join(f"\\{byte:03o}" for byte in os.fsencode(Path(file).absolute()))
    directive = f'.file 1 "{escaped}"'
    return re.sub(r'\.file\s+1\s+".*"', lambda _: directive, ptx, count=1)


def _make(folder: Path, ptx: str, facts: KernelFacts, registers: int) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        (draft / "ptx").write_bytes(os.fsencode(ptx))
        triton = sys.modules["triton"].__path__[0]
        run_script("triton.sh", "instrument", draft / "ptx", str(registers), triton)
        (draft / "cubin").write_bytes(facts.assemble(os.fsdecode((draft / "ptx").read_bytes())))
        (draft / "ptx").unlink()
        with suppress(OSError):  # Another process may have made the same folder meanwhile.
            draft.rename(folder)


def checked_copy(facts: KernelFacts, registers: int) -> CheckedCopy:
    """`registers` are those that the original needs."""
    arguments = passed_arguments(facts.signature, facts.constants)
    parameters = parameters_of(arguments, declarations_in(facts.ptx))
    ptx = _with_own_file(with_pointers_marked(facts.ptx, parameters), facts.file)
    key = hashlib.sha256(json.dumps([ptx, facts.options]).encode()).hexdigest()
    folder = CHECKED_BUILDS / "triton" / key[:32]
    if not folder.is_dir():
        _make(folder, ptx, facts, registers)
    return CheckedCopy(folder, parameters)
