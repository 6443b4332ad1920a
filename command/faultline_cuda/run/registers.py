"""Limits a checked kernel's registers, so that every launch that worked still does."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from faultline_cuda.run.ptx_pass import UnlimitedKernel

MOST_REGISTERS = 255
# A multiprocessor has four partitions. Each gives its registers to whole warps, in units of 8 for
# each thread.
PARTITION_REGISTERS, WARP_SIZE, UNIT = 16384, 32, 8
WARPS_OF_A_BLOCK, WARPS_OF_A_MULTIPROCESSOR = 8, 16  # At most, in each partition.
FULL_OCCUPANCY = PARTITION_REGISTERS // (
    WARPS_OF_A_MULTIPROCESSOR * WARP_SIZE
)  # Registers, at most.

# Gives the registers that ptxas finds each of some kernels to need.
CountRegisters = Callable[[Sequence[str]], dict[str, int]]


def limit_for(kernel: UnlimitedKernel, registers: int) -> int:
    """The most registers that allow as large a block as `registers` do, or as many blocks."""
    most_warps = WARPS_OF_A_MULTIPROCESSOR if kernel.may_wait_for_blocks else WARPS_OF_A_BLOCK
    given = max(-(-registers // UNIT), 1) * UNIT
    warps = min(PARTITION_REGISTERS // (given * WARP_SIZE), most_warps)
    return min(PARTITION_REGISTERS // (warps * WARP_SIZE) // UNIT * UNIT, MOST_REGISTERS)


def limits_of(
    kernels: Sequence[UnlimitedKernel],
    as_edited: CountRegisters,
    as_written: CountRegisters,
    as_checked: CountRegisters,
) -> dict[str, int]:
    """`as_written` compiles the file once more, so it is asked only where checks of indices may
    have raised a kernel's limit. `as_checked` gives the most that any version of a kernel needs."""
    counts = as_edited([kernel.symbol for kernel in kernels])
    limits = {kernel.symbol: limit_for(kernel, counts[kernel.symbol]) for kernel in kernels}
    doubted = [k for k in kernels if k.has_index_checks and limits[k.symbol] > limit_for(k, 0)]
    if doubted:
        counts |= as_written([kernel.symbol for kernel in doubted])
        limits |= {kernel.symbol: limit_for(kernel, counts[kernel.symbol]) for kernel in doubted}
    # ptxas takes a limit as leave to use that many, which would cost a light kernel its occupancy.
    if light := [name for name in limits if counts[name] <= FULL_OCCUPANCY < limits[name]]:
        counts = as_checked(light)
        limits |= {name: FULL_OCCUPANCY for name in light if counts[name] <= FULL_OCCUPANCY}
    return limits


def with_limits(ptx: bytes, limits: dict[str, int], users_limit: int) -> bytes:
    """A .maxnreg outranks -maxrregcount, so it must be no higher."""

    def directive(line: re.Match[bytes]) -> bytes:
        return b".maxnreg %d" % min(limits[line[1].decode()], users_limit)

    return re.sub(rb"// faultline\.registers (\S+)", directive, ptx)
