"""Edits the stubs that nvcc writes, one a kernel, through which every <<<...>>> goes.

native/runtime/watched_launch.cuh has what they then call.
"""

from __future__ import annotations

# CUDA 12 gives its macro the kernel alone, and CUDA 13 a second argument.
MACROS = b"""\
#define FAULTLINE_RUN_KERNEL(kernel, ...) kernel
#define FAULTLINE_RUN_LAUNCH(table, ...) \\
  ::faultline_run::watched_stub faultline_stub(FAULTLINE_RUN_KERNEL(__VA_ARGS__, 0), table); \\
  __cudaLaunch(__VA_ARGS__)
"""


def _watch_stub(line: bytes) -> bytes:
    """__cudaLaunch(k)  ->  FAULTLINE_RUN_LAUNCH(table_in(__par0), k)"""
    table = b"::faultline_run::table_in(__par0)" if b"(__par0," in line else b"nullptr"
    return line.replace(b"__cudaLaunch(", b"FAULTLINE_RUN_LAUNCH(" + table + b", ")


def watch_launches(stubs: bytes) -> bytes:
    return MACROS + b"".join(map(_watch_stub, stubs.splitlines(keepends=True)))
