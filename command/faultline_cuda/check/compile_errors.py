"""Explains the errors of a checked build, where the compiler's words do not name the fix."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from faultline_cuda.check.columns import column_of
from faultline_cuda.check.findings import Finding
from faultline_cuda.frontend.libraries import is_library
from faultline_cuda.toolchain.diagnostics import Place, errors_with_places

PTR = r"faultline::[\w:]*ptr<"
# A pattern for the compiler's message, a pattern for the code on the line, and the fix. The first
# row that matches is used.
FIXES = (
    (r"faultline: ", "", ""),
    (r"invalid type conversion", r"uintptr_t|size_t", "Cast fl::unchecked(p) to the integer."),
    (r"invalid type conversion", "", "Write fl::cast<U>(p) for a cast of an fl::ptr."),
    (r"const_cast", "", "An fl::ptr keeps its const. Bind the writable pointer."),
    (
        r'modifiable lvalue|no operator "=" matches',
        r"::cast<",
        "fl::cast keeps const, so declare the pointer without it.",
    ),
    (r"cannot deduce .auto. type", "", "Write auto, and not auto*, for an fl::ptr."),
    (rf"conversion.* from .*{PTR}.* to .(__nv_)?bool", "", "Write p != nullptr."),
    (
        rf"conversion.* from .*{PTR}.* to .[^\"]*\*",
        r"_cast ?<|\*\s*\)",
        "Write fl::cast<U>(p) for a cast of an fl::ptr, and keep the result in an auto.",
    ),
    (
        rf"conversion.* from .*{PTR}.* to .[^\"]*\*",
        "",
        "Make that an fl::ptr too, or write fl::checked_raw(p, count).",
    ),
    (r"operand types are incompatible", "", "Bind the raw pointer, so that both are fl::ptr."),
    (r"cuda::\S*memcpy_async", "", "Include libcu++ before Faultline, or drop the cuda::."),
    (r"asm operand", "", "Give the PTX fl::checked_raw<ALIGNMENT>(p, count)."),
    (
        r"no instance of",
        r"map_shared_rank",
        "Map fl::checked_raw(p, count), and fl::bind the pointer that comes back.",
    ),
    (r"restrict. is not allowed", "", "Write fl::restrict_ptr<T>."),
    (
        rf"no instance of.*{PTR}",
        "",
        "Take fl::ptr<T> there and not T*, call it with no ::, or pass fl::checked_raw(p, count).",
    ),
)
GENERAL_FIX = "It compiles only in release: see the spellings for both modes in the porting guide."


class CompileError(NamedTuple):
    places: list[Place]  # In the user's own code: the error's line, and those that lead to it.
    text: str  # The compiler's message, with its notes.

    @property
    def words(self) -> str:
        return re.split(r"error(?: #\S+)?: ", self.text.partition("\n")[0], maxsplit=1)[-1]


def errors_in(output: str, main: Path) -> Iterator[CompileError]:
    """The errors that name a line of the user's own code."""

    def is_users(file: Path) -> bool:
        return file.is_file() and not is_library(file, main) and not file.is_relative_to("/usr")

    for text, places in errors_with_places(output):
        if in_users_code := [place for place in places if is_users(Path(place.file))]:
            yield CompileError(in_users_code, text)


def explained(error: CompileError) -> Finding:
    place = error.places[0]
    # nvcc quotes the line, with a caret under the place.
    quoted = re.search(r"^(.*)\n( *)\^", error.text, re.MULTILINE)
    code, caret = (quoted[1], len(quoted[2])) if quoted else ("", 0)
    is_users_line = f"({place.line})" in error.text.partition("\n")[0]
    column = column_of(place, code[:caret], code[caret:]) if is_users_line else 1
    fitting = (
        fix
        for words, spelling, fix in FIXES
        if re.search(words, error.text, re.DOTALL) and re.search(spelling, code)
    )
    words = re.sub(r"faultline::(\w+::)*", "fl::", error.words).rstrip(".")
    message = f"the checked build does not compile: {words}"
    return Finding(*place, column, "compile_error", message, next(fitting, GENERAL_FIX))
