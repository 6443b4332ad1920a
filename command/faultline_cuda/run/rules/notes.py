"""What the rules have read in a file's source, as the tables of native/runtime/source_notes.hpp."""

from __future__ import annotations

from dataclasses import dataclass, field

from faultline_cuda.frontend.kernels import find_kernels
from faultline_cuda.frontend.source import literal
from faultline_cuda.frontend.tokens import Tokens


class Table:
    """Initialisers of one type. Equal ones share a number, so all targets can use one table."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def number_of(self, *fields: str | int) -> int:
        initialiser = f"{{{', '.join(map(str, fields))}}}"
        return self._numbers.setdefault(initialiser, len(self._numbers))

    def __str__(self) -> str:
        """With the empty entry that ends it."""
        return "{" + ",\n".join([*self._numbers, "{}"]) + "}"


@dataclass(frozen=True)
class Notes:
    subscripts: Table = field(default_factory=Table)
    arrays: Table = field(default_factory=Table)
    parameters: Table = field(default_factory=Table)


def note_parameters(tokens: Tokens, notes: Notes) -> None:
    for kernel in find_kernels(tokens).values():
        for declaration in kernel.declarations:
            count = len(declaration.parameters)
            for position, name in enumerate(declaration.parameters):
                if name:
                    notes.parameters.number_of(literal(kernel.name), position, count, literal(name))
