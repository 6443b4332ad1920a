"""How many of a file's accesses are checked, and a listing of those that are not."""

from __future__ import annotations

from collections.abc import Iterable

from faultline_cuda.run.pointer_tracking.census import Access
from faultline_cuda.toolchain.diagnostics import Place


def distinct(accesses: Iterable[Access]) -> list[Access]:
    """Merges the copies of an access that a macro repeats. It is checked only if all are."""
    worst: dict[tuple[Place, str], Access] = {}
    for access in sorted(accesses):
        worst[access.place, access.code] = access
    return list(worst.values())


def unchecked_listing(accesses: Iterable[Access]) -> str:
    return "".join(
        f"{access.place}: `{access.code}` is not checked: {access.why_unchecked}\n"
        for access in accesses
        if access.why_unchecked
    )


def summary(checked: int, total: int) -> str:
    """The percentage is rounded down, so that 100% means every access."""
    if total == 0:
        return "no accesses in its device code"
    return f"{checked} of {total} accesses checked ({100 * checked // total}%)"
