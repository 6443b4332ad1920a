"""Finds the kernels, and gives each a twin that takes its arguments' bounds.

The twin is the kernel under another name, with one more parameter. The kernel itself stays as it
was, for other files and for launches that erase their arguments' types.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from faultline_cuda.porting.edits import Edits
from faultline_cuda.porting.notes import RUN
from faultline_cuda.porting.tokens import Span, Tokens
from faultline_cuda.porting.type_names import names_a_number

TWIN_SUFFIX = "_faultline"
TABLE_PARAMETER = "faultline_launch"


@dataclass(frozen=True)
class KernelParameter:
    name: str
    is_number: bool


@dataclass(frozen=True)
class KernelDeclaration:
    whole: Span
    name: int
    opener: int  # Of the parameters.
    parameters: list[KernelParameter]
    prefix: list[str]  # The words before the name.
    is_definition: bool


@dataclass
class Kernel:
    """All the kernels of one name."""

    name: str
    declarations: list[KernelDeclaration] = field(default_factory=list)

    @property
    def is_defined(self) -> bool:
        return any(declaration.is_definition for declaration in self.declarations)

    @property
    def is_template(self) -> bool:
        return any("template" in declaration.prefix for declaration in self.declarations)

    @property
    def takes_only_numbers(self) -> bool:
        return all(p.is_number for d in self.declarations for p in d.parameters)

    def can_have_twin(self) -> bool:
        """The twin of a kernel that is only declared here is in its own file, if that is ported."""
        defined = [len(d.parameters) for d in self.declarations if d.is_definition]
        declared = [len(d.parameters) for d in self.declarations if not d.is_definition]
        if self.takes_only_numbers or any("friend" in d.prefix for d in self.declarations):
            return False
        if not defined:
            return len(declared) == 1 and not self.is_template
        return all(declared.count(count) <= defined.count(count) for count in declared)

    def parameter(self, position: int, argument_count: int) -> KernelParameter:
        """As far as the overloads that could take so many arguments agree."""
        fitting = [d.parameters for d in self.declarations if len(d.parameters) >= argument_count]
        found = [parameters[position] for parameters in fitting]
        name = next((parameter.name for parameter in reversed(found) if parameter.name), "")
        is_number = bool(found) and all(parameter.is_number for parameter in found)
        return KernelParameter(name, is_number)


def _parameter(tokens: Tokens, span: Span) -> KernelParameter:
    words = tokens.words(span)
    words = words[: words.index("=")] if "=" in words else words
    is_array = "[" in words
    words = words[: words.index("[")] if is_array else words
    if len(words) < 2 or not words[-1].isidentifier():
        return KernelParameter("", not is_array and names_a_number(words))
    return KernelParameter(words[-1], not is_array and names_a_number(words[:-1]))


def _declaration(tokens: Tokens, keyword: int) -> KernelDeclaration | None:
    first, opener = tokens.start_of_statement(keyword), keyword
    while tokens[opener] not in ("", "(", ";"):
        opener = max(opener + 1, tokens.after_template_arguments(opener))
    name = tokens.before_template_arguments(opener - 1)
    prefix = tokens.words(Span(first, name))
    is_instantiation = "template" in prefix and prefix[prefix.index("template") + 1] != "<"
    if tokens[opener] != "(" or not tokens.is_identifier(name) or is_instantiation:
        return None
    last = opener
    while tokens[last] not in ("", ";", "{"):
        last = tokens.after(last)
    items = [item for item in tokens.items(opener) if tokens.words(item) != ["void"]]
    parameters = [_parameter(tokens, item) for item in items]
    whole = Span(first, tokens.after(last))
    return KernelDeclaration(whole, name, opener, parameters, prefix, tokens[last] == "{")


def find_kernels(tokens: Tokens) -> dict[str, Kernel]:
    found: defaultdict[str, dict[int, KernelDeclaration]] = defaultdict(dict)
    for keyword in tokens.find("__global__"):
        if declaration := _declaration(tokens, keyword):
            found[tokens[declaration.name]][declaration.name] = declaration
    return {name: Kernel(name, list(each.values())) for name, each in found.items()}


def add_twin(tokens: Tokens, kernel: Kernel, edits: Edits) -> None:
    """__global__ void k(float* x) {...}  ->
    __global__ void k_faultline(launch_table, float* x) {...}  __global__ void k(float* x) {...}"""
    source = tokens.source
    table = f"const __attribute__((grid_constant)) {RUN}launch_table {TABLE_PARAMETER}"
    for declaration in kernel.declarations:
        name_start, name_end = tokens.starts[declaration.name], tokens.ends[declaration.name]
        edits.insert(name_end, TWIN_SUFFIX)
        if tokens[declaration.opener + 1] == "void" and not declaration.parameters:
            edits.replace(
                *tokens.positions(Span(declaration.opener + 1, declaration.opener + 2)), ""
            )
        edits.insert(tokens.ends[declaration.opener], table + "," * bool(declaration.parameters))

        # Attributes are not tokens, so the declaration starts where the last one ended.
        first = declaration.whole.first
        start, end = tokens.ends[first - 1] if first else 0, tokens.ends[declaration.whole.end - 1]
        start = end - len(source.code[start:end].lstrip())
        keyword_end = tokens.ends[first + declaration.prefix.index("__global__")]
        if not kernel.is_defined:
            edits.insert(keyword_end, " __attribute__((weak)) ")
        unused = " __attribute__((unused)) " if keyword_end < name_start else ""
        original = source.text[start:keyword_end] + unused + source.text[keyword_end:end]
        edits.insert(end, source.line_marker(start) + original + source.line_marker(end - 1))
