"""Chooses the lines to read among the branches of `#if`. A port must serve every configuration,
so it reads all the branches where it can."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from faultline_cuda.frontend.lexemes import Lexeme

Line = list[Lexeme]
ALWAYS_DEFINED = re.compile(r"__CUDACC__|__NVCC__|__cplusplus|__GNUC__|__linux__")
NEVER_DEFINED = re.compile(
    r"(\w*_)?(HIP|HIPCC|ROCM|MUSA|MUSACC)(_\w*)?|__CUDACC_RTC__|_WIN32|_MSC_VER"
)


class _Branch(NamedTuple):
    is_taken: bool | None  # None if it depends on the build's flags.
    lines: list[Line]


def directive_of(line: Line) -> str:
    """The name of the line's directive, such as "include". Empty for a line of code."""
    if line[0].text != "#":
        return ""
    return line[1].text if len(line) > 1 else "#"


def _is_taken(line: Line) -> bool | None:
    words = [lexeme.text for lexeme in line[2:] if lexeme.text not in ("defined", "(", ")")]
    is_negated = (directive_of(line) == "ifndef") != (words[:1] == ["!"])
    match [word for word in words if word != "!"]:
        case [name] if name == "1" or ALWAYS_DEFINED.fullmatch(name):
            return not is_negated
        case [name] if name == "0" or NEVER_DEFINED.fullmatch(name):
            return is_negated
    return None


def _is_balanced(lines: list[Line]) -> bool:
    words = [lexeme.text for line in lines if not directive_of(line) for lexeme in line]
    return words.count("{") == words.count("}") and words.count("(") == words.count(")")


def _joined(branches: list[_Branch], asks_for_nvcc: bool) -> list[Line]:
    """The lines of every branch that may be taken. If any has unbalanced brackets, the branches
    would not parse in sequence, so all but the first are put behind a made-up `#unread`. So is the
    code that only a host compiler sees."""
    possible, for_the_host, is_decided = [], [], False
    for branch in branches:
        if not is_decided and branch.is_taken is not False:
            possible.append(branch.lines)
        elif asks_for_nvcc:
            for_the_host += [_unread(line) for line in branch.lines if not directive_of(line)]
        is_decided |= bool(branch.is_taken)
    if not all(map(_is_balanced, possible)):
        possible[1:] = [list(map(_unread, lines)) for lines in possible[1:]]
    return [line for lines in possible for line in lines] + for_the_host


def _unread(line: Line) -> Line:
    marker = [Lexeme(text, line[0].file, line[0].start, line[0].start) for text in ("#", "unread")]
    return line if directive_of(line) else marker + line


def _read_branch(remaining: Iterator[Line]) -> tuple[list[Line], Line | None]:
    """The lines of one branch, and the directive that ends it."""
    lines: list[Line] = []
    for line in remaining:
        directive = directive_of(line)
        if directive.startswith(("el", "endif")):
            return lines, line
        if not directive.startswith("if"):
            lines.append(line)
            continue
        branches, head = [], line
        while directive_of(head) != "endif":
            inner, end = _read_branch(remaining)
            branches.append(_Branch(_is_taken(head), inner))
            if end is None:
                break
            head = end
        lines += _joined(branches, any(each.text in ("__CUDACC__", "__NVCC__") for each in line))
    return lines, None


def without_conditionals(lines: list[Line]) -> list[Line]:
    return _read_branch(iter(lines))[0]
