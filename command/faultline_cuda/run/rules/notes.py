"""What the rules have read in a file's source, as the tables of native/runtime/source_notes.hpp."""

from __future__ import annotations

from dataclasses import dataclass, field

from faultline_cuda.frontend.kernels import find_kernels
from faultline_cuda.frontend.source import literal
from faultline_cuda.frontend.tokens import Tokens

NO_TYPE = ("const", "volatile", "__restrict__", "__restrict", "std", "::")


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
            opener = tokens.after_template_arguments(declaration.name + 1)
            count, items = len(declaration.parameters), tokens.items(opener)
            for position, name in enumerate(declaration.parameters):
                if name:
                    words = tokens.words(items[position])
                    written = [word for word in words[: words.index(name)] if word not in NO_TYPE]
                    notes.parameters.number_of(
                        literal(kernel.name),
                        position,
                        count,
                        literal(name),
                        literal(" ".join(written)),
                    )
