"""What the user is told about one file's checks."""

from __future__ import annotations

from collections.abc import Iterable

from faultline_cuda.run.pointer_tracking.census import Access
from faultline_cuda.toolchain.diagnostics import Place


def distinct(accesses: Iterable[Access]) -> list[Access]:
    """A macro may repeat an access many times on its line. It is checked if every copy is."""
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


def share(checked: int, total: int) -> str:
    """Rounded down, so that 100% means all."""
    if total == 0:
        return "no accesses in its device code"
    return f"{checked} of {total} accesses checked ({100 * checked // total}%)"
