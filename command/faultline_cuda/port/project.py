"""The files to port and the user's headers that they include, as one text for the analysis."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, groupby
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.frontend.lexemes import WrittenFile
from faultline_cuda.frontend.libraries import is_library
from faultline_cuda.frontend.source import Source, literal
from faultline_cuda.paths import NATIVE, shown
from faultline_cuda.port.conditionals import Line, directive_of, without_conditionals
from faultline_cuda.port.macros import Macros, Token


class Project:
    """Positions are offsets in `source.code`, where macros are expanded."""

    def __init__(self, named: Sequence[Path], include_folders: Sequence[Path]) -> None:
        self.named = list(named)  # Only these are edited.
        self.files: dict[Path, WrittenFile] = {}
        self.tokens: list[Token] = []
        self._folders, self.macros = include_folders, Macros()
        self._includes: defaultdict[Path, set[Path]] = defaultdict(set)
        for line in WrittenFile(NATIVE / "library_macros/common_macros.h").lines:
            self.macros.define(line)
        for path in sorted(named, key=lambda path: path.suffix != ".cu"):
            self._read(path, path)
        marker = f"# 1 {literal(str(named[0]))}\n"
        pieces = self._pieces()
        self.source = Source((marker + "".join(pieces)).encode("latin-1"))
        self._starts = list(accumulate(map(len, pieces), initial=len(marker)))

    def _pieces(self) -> list[str]:
        """Each token with the blank after it. Adjacent tokens stay adjacent, as in `>>`."""
        pieces = []
        for token, following in zip(self.tokens, [*self.tokens[1:], None], strict=False):
            one, other = token.lexeme, following.lexeme if following else None
            touches = one and other and one.file is other.file and one.end == other.start
            pieces.append(token.text + ("" if touches else "\n" if token.text == ";" else " "))
        return pieces

    def _read(self, path: Path, main: Path) -> None:
        if path in self.files:
            return
        self.files[path] = WrittenFile(path)
        if "\r" in self.files[path].text and "\n" not in self.files[path].text:
            raise CommandError(f"the lines of {shown(path)} end in CR alone. Save it with LF.")
        for directive, group in groupby(without_conditionals(self.files[path].lines), directive_of):
            lines = list(group)
            if not directive:
                self.tokens += self.macros.expanded([each for line in lines for each in line])
            for line in lines:
                if directive == "define" and len(line) > 2:
                    self.macros.define(line)
                elif directive == "pragma" and line[2:] and line[2].text == "pack":
                    text = " ".join(lexeme.text for lexeme in line[2:])
                    self.tokens.append(Token(f"\n#pragma {text}\n", line[0]))
                elif directive == "undef":
                    self.macros.undefine(line)
                elif directive == "include" and (header := self._header(line, path, main)):
                    self._includes[path].add(header)
                    self._read(header, main)

    def _header(self, line: Line, includer: Path, main: Path) -> Path | None:
        written = "".join(lexeme.text for lexeme in line[2:])
        folders = list(self._folders)
        if written.startswith('"'):
            folders.insert(0, includer.parent)
        name = written[1:-1].encode("latin-1").decode(errors="surrogateescape")
        found = next(((f / name).resolve() for f in folders if (f / name).is_file()), None)
        is_users = found is not None and (found in self.named or not is_library(found, main))
        return found if is_users else None

    def translation_units(self) -> list[Path]:
        """The named files that no other file includes. If there is none, the first named file."""
        included = {header for headers in self._includes.values() for header in headers}
        return [path for path in self.named if path not in included] or self.named[:1]

    def indices(self, start: int, end: int) -> range:
        """The indices of the tokens in a span."""
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def indices_on(self, path: Path, line: int) -> list[int]:
        """The indices of the tokens that are written on a line, or come from a macro call there."""
        file = self.files.get(path)
        written = set(file.by_line_number.get(line, ()) if file else ())
        return [
            index
            for index, token in enumerate(self.tokens)
            if token.lexeme in written or (token.inside and token.inside[0].first in written)
        ]

    def path_at(self, position: int) -> Path:
        return self.written_at(position)[0].path

    def position(self, index: int) -> int:
        return self._starts[index]

    def written_at(self, position: int) -> tuple[WrittenFile, int]:
        """Where a token is written. For one from a macro, where the macro is called."""
        token = self.tokens[bisect_left(self._starts, position)]
        lexeme = token.inside[0].first if token.inside else token.lexeme
        assert lexeme is not None
        return lexeme.file, lexeme.start
