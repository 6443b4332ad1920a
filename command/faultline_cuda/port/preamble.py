"""Adds the include and the namespace alias to a file that has come to need them."""

from __future__ import annotations

import re

from faultline_cuda.frontend.lexemes import WrittenFile
from faultline_cuda.frontend.syntax import Syntax
from faultline_cuda.frontend.tokens import Tokens
from faultline_cuda.port.conditionals import Line, directive_of
from faultline_cuda.port.written_edits import NEW_LINES, WrittenEdit


def namespace_for(tokens: Tokens, syntax: Syntax) -> str:
    """The namespace to write: the user's alias, or `fl` if that is free, or else `faultline`."""
    aliases = sorted(syntax.library_namespaces - {"faultline"})
    return aliases[0] if aliases else "faultline" if tokens.find("fl") else "fl"


def _has_guard(lines: list[Line]) -> bool:
    kinds = [directive_of(line) for line in lines[:2] + lines[-1:]]
    return kinds == ["ifndef", "define", "endif"] and lines[0][-1].text == lines[1][2].text


def _insertion_point(file: WrittenFile) -> int:
    """Just after the last #include that precedes all code, or after the #if block around it."""
    lines, depth = file.lines, 0
    is_guarded = _has_guard(lines)
    last, has_include = lines[1] if is_guarded else None, False
    for line in lines[2:] if is_guarded else lines:
        directive = directive_of(line)
        if not directive:
            break
        depth += directive.startswith("if") - (directive == "endif")
        has_include |= directive == "include" or line[-1].text == "once"
        if has_include and depth == 0:
            last, has_include = line, False
    if last is not None:
        return _after_line(file.text, last[-1].end)
    # A comment that a blank line follows is the file's heading.
    heading = re.compile(r"(?:\s*//.*|\s*/\*(?s:.*?)\*/[ \t\r]*)+?\n(?=[ \t\r]*\n)")
    found = heading.match(file.text, file.start, lines[0][0].start)
    return found.end() if found else file.start


def _after_line(text: str, position: int) -> int:
    rest_of_line = re.compile(r"(?://.*|/\*(?s:.*?)\*/|.)*?(?:\n|\Z)").match(text, position)
    return rest_of_line.end() if rest_of_line else position


def preamble(file: WrittenFile, edits: list[WrittenEdit], namespace: str) -> list[WrittenEdit]:
    lines = ["".join(lexeme.text for lexeme in line) for line in file.lines]
    added = "".join(edit.text for edit in edits)
    if f"{namespace}::" not in added and "FAULTLINE_" not in added:
        return []
    has_header = any(re.search(r"^#include.faultline/(faultline|interop/)", x) for x in lines)
    header = "faultline/interop/torch.hpp" if "from_torch" in added else "faultline/faultline.hpp"
    is_included = any(header in line for line in lines)
    needs_header = not is_included and ("torch" in header or not has_header)
    needs_alias = namespace != "faultline" and f"namespace{namespace}=" not in "".join(lines)
    position = _insertion_point(file)
    parts = []
    if needs_header:
        parts.append(f"#include <{header}>\n")
    if needs_alias:
        parts.append(f"namespace {namespace} = faultline;\n")
    text = "\n" if position > file.start else ""
    text += "\n".join(parts)
    text += "" if file.text.startswith(("\n", "\r\n"), position) else "\n"
    return [WrittenEdit(position, NEW_LINES, 0, position, text)] if parts else []
