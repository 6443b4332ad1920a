"""Finds the declarations of kernels, from tokens alone."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from faultline_cuda.frontend.tokens import Span, Tokens
from faultline_cuda.frontend.type_names import names_a_number


@dataclass(frozen=True)
class KernelParameter:
    name: str
    is_number: bool


@dataclass(frozen=True)
class KernelDeclaration:
    whole: Span
    name: int
    opener: int  # The `(` before the parameters.
    parameters: list[KernelParameter]
    prefix: list[str]  # The words before the name.
    is_definition: bool


@dataclass
class Kernel:
    """All the declarations and overloads that share a name."""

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

    def parameter(self, position: int, argument_count: int) -> KernelParameter:
        """A parameter of the overloads that take this many arguments. It is a number only if it
        is one in all of them."""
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
