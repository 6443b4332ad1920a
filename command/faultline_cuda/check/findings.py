"""One line of what `faultline check` and `faultline port` list."""

from __future__ import annotations

from typing import NamedTuple

from faultline_cuda.paths import shown
from faultline_cuda.terminal import escaped


class Finding(NamedTuple):
    file: str
    line: int
    column: int
    kind: str
    message: str
    fix: str = ""

    def as_json(self) -> dict[str, object]:
        """An entry of `check --json`, whose key for the fix is "mend"."""
        fields = self._asdict()
        fields["mend"] = fields.pop("fix")
        return fields

    def __str__(self) -> str:
        text = f"{self.message}. {self.fix}" if self.fix else self.message
        return escaped(f"{shown(self.file)}:{self.line}:{self.column}: {text}")


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"
