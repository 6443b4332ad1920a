"""Lets a check know which member of an element is used, so that the rest need not exist."""

from __future__ import annotations

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.source import Source
from faultline_cuda.run.rules.generated_code import RUN

SELECTOR = (
    "struct member_{0} {{ template <class T> static __attribute__((device)) "
    "auto of() -> decltype(&T::{0}) {{ return &T::{0}; }} }}; "
)


class MemberSelectors:
    """A type for each member's name. `check_used_part` in access.cuh takes one."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def for_member(self, name: str) -> str:
        self._names.add(name)
        return f"{RUN}member_{name}"

    def write(self, source: Source, edits: Edits) -> None:
        """Before all the user's code."""
        if self._names:
            selectors = "".join(map(SELECTOR.format, sorted(self._names)))
            first = len(source.code) - len(source.code.lstrip())
            edits.insert(first, f"namespace faultline_run {{ {selectors}}} ")
