"""What startup/ asks of the command for Triton. It needs a C++ compiler, and no nvcc.

triton.sh library ABI                       builds the runtime, and prints its path
triton.sh instrument PTX REGISTERS TRITON   replaces a kernel's PTX with that of its checked copy
"""

from __future__ import annotations

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.run import native, registers
from faultline_cuda.run.environment import stop_intercepting
from faultline_cuda.run.folder import Event, RunFolder
from faultline_cuda.run.ptx_pass import TOOLKIT, CheckedModule, check_ptx
from faultline_cuda.toolchain.diagnostics import first_error


def _library(run: RunFolder, abi: str) -> Path:
    cache, compiler = Path(run.settings().cache), native.find_cpp_compiler()

    def announce() -> None:
        run.post(Event(text="building the library that checks Triton's kernels"))

    with ThreadPoolExecutor() as pool:
        program = pool.submit(native.build_pass, cache, compiler)
        library = native.build_triton_library(cache, compiler, abi, announce)
        program.result()
    return library


def _with_true_lines(ptx: bytes) -> bytes:
    """Each access is inline assembly, whose lines Triton 3.9 numbers as if Python had them too."""

    def with_first_line_only(assembly: re.Match[bytes]) -> bytes:
        before, _, after = assembly[0].partition(b";")
        return before + b";" + re.sub(rb"\n\s*\.loc\s.*", b"", after) if after else assembly[0]

    return re.sub(rb"(?s)// begin inline asm.*?// end inline asm", with_first_line_only, ptx)


def _instrument(run: RunFolder, ptx: Path, original_registers: int, triton: Path) -> None:
    """The pass writes its description beside the PTX."""
    settings = run.settings()
    module = CheckedModule("triton", is_relocatable=False, checks=settings.checks, is_triton=True)
    program = native.build_pass(Path(settings.cache), native.find_cpp_compiler())
    ptx.write_bytes(_with_true_lines(ptx.read_bytes()))
    check_ptx(program, module, [ptx], [f"{TOOLKIT}{triton.resolve()}"])
    kernels = module.unlimited.get(ptx, [])
    limits = {each.symbol: registers.limit_for(each, original_registers) for each in kernels}
    ptx.write_bytes(registers.with_limits(ptx.read_bytes(), limits, registers.MOST_REGISTERS))


def main() -> int:
    run = RunFolder.of_this_process()
    stop_intercepting(run)
    try:
        match sys.argv[1:]:
            case ["library", abi]:
                sys.stdout.buffer.write(os.fsencode(_library(run, abi)))
            case ["instrument", ptx, count, triton]:
                _instrument(run, Path(ptx), int(count), Path(triton))
    except (CommandError, OSError) as error:
        print(first_error(str(error)), file=sys.stderr)
        return 1
    return 0
