"""The files to port and the user's headers that they include, as one text for the analysis."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.frontend.lexemes import Lexeme, WrittenFile
from faultline_cuda.frontend.libraries import is_library
from faultline_cuda.frontend.source import Source, literal
from faultline_cuda.paths import NATIVE, shown
from faultline_cuda.port.conditionals import Line, directive_of, without_conditionals
from faultline_cuda.port.macros import Macros, Token


class Project:
    """Positions are offsets in `source.code`, where macros are expanded."""

    def __init__(
        self, named: Sequence[Path], include_folders: Sequence[Path], flags: Sequence[str] = ()
    ) -> None:
        """`flags` has the NAME=VALUE of each -D."""
        self.named = list(named)  # Only these are edited.
        self.files: dict[Path, WrittenFile] = {}
        self._folders, self.macros = include_folders, Macros()
        self.tokens = self.macros.tokens
        self._includes: defaultdict[Path, set[Path]] = defaultdict(set)
        # Words that are not among the tokens, each with the index of the token after them.
        self._unread: list[tuple[int, list[str]]] = []
        self._definitions: list[tuple[int, str]] = []  # The name in each #define and #undef.
        # The macros that a flag sets or an #if tests, which another build may define otherwise.
        self.configurable = {flag.partition("=")[0] for flag in flags}
        defines = "".join(f"#define {flag.replace('=', ' ', 1)}\n" for flag in flags)
        stand_ins = WrittenFile(NATIVE / "library_macros/common_macros.h")
        predefined = WrittenFile(Path(), defines).lines + stand_ins.lines
        for path in sorted(named, key=lambda path: path.suffix != ".cu"):
            if path not in self.files:
                self.macros.restart(predefined)
                self._read(path, path, set())
        # Other code shares a macro's body, and a quoted argument is part of the program's data.
        self.fixed = self.macros.quoted | self.macros.bodies
        for index, name, arguments in self.macros.calls:
            if self.macros.is_ambiguous(name):
                self.fixed.update(token.lexeme for token in arguments)
                words = [*self.macros.words_behind(name), ";", *(each.text for each in arguments)]
                self._unread.append((index, words))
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

    def _read(self, path: Path, main: Path, included: set[Path]) -> None:
        """`included` has the files that `main` has included so far. The code of a file is read only
        once, but its macros are defined again for each main file."""
        is_new = path not in self.files
        if is_new:
            self.files[path] = WrittenFile(path)
        elif sum((each.text == "{") - (each.text == "}") for each in self.tokens) > 0:
            self._skip(each for line in self.files[path].lines for each in line)
        if path in included:
            return
        included.add(path)
        if "\r" in self.files[path].text and "\n" not in self.files[path].text:
            raise CommandError(f"the lines of {shown(path)} end in CR alone. Save it with LF.")
        for line in self.files[path].lines:
            if directive_of(line).startswith(("if", "elif")):
                self.configurable.update(lexeme.text for lexeme in line)
        for directive, group in groupby(without_conditionals(self.files[path].lines), directive_of):
            lines = list(group)
            if not directive and is_new:
                self.macros.expand([each for line in lines for each in line])
            for line in lines:
                if directive in ("define", "undef"):
                    self._definitions += [(len(self.tokens), name.text) for name in line[2:3]]
                if directive == "define" and len(line) > 2:
                    self.macros.define(line)
                elif directive == "pragma" and is_new and line[2:] and line[2].text == "pack":
                    text = " ".join(lexeme.text for lexeme in line[2:])
                    self.tokens.append(Token(f"\n#pragma {text}\n", line[0]))
                elif directive == "undef":
                    self.macros.undefine(line)
                elif directive == "unread" and is_new:
                    self._skip(line[2:])
                elif directive == "include" and (header := self._header(line, path, main)):
                    self._includes[path].add(header)
                    self._read(header, main, included)

    def _skip(self, code: Iterable[Lexeme]) -> None:
        words = [word for each in code for word in self.macros.words_behind(each.text)]
        self._unread.append((len(self.tokens), words))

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

    def unread_in(self, start: int, end: int) -> list[list[str]]:
        """The words of the code that another build may have in a span: a macro's other definitions
        with its arguments, and the branches of an #if that could not be parsed."""
        indices = self.indices(start, end)
        return [words for index, words in self._unread if index in indices]

    def defined_in(self, start: int, end: int) -> set[str]:
        """The macros that are defined or undefined in a span, or just after it."""
        indices = self.indices(start, end)
        return {name for index, name in self._definitions if indices.start < index <= indices.stop}

    def conditionals_in(self, start: int, end: int) -> list[str]:
        """Each #if, #else, #endif and similar between two tokens of one file, by its name."""
        (file, first), (other, last) = self.written_at(start), self.written_at(end)
        lines = (line for line in file.lines if file is other and first < line[0].start < last)
        return [each for each in map(directive_of, lines) if each.startswith(("if", "el", "endif"))]

    def leaves_a_branch(self, start: int, end: int) -> bool:
        """Whether a build may have the token at `end` without the one at `start`."""
        depth = 0
        for directive in self.conditionals_in(start, end):
            if depth == 0 and not directive.startswith("if"):
                return True
            depth += directive.startswith("if") - (directive == "endif")
        return False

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
