"""Finds the declarations of kernels, from tokens alone."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from faultline_cuda.frontend.tokens import Span, Tokens


@dataclass(frozen=True)
class KernelDeclaration:
    whole: Span
    name: int
    parameters: list[str]  # Their names, of which any may be empty.
    prefix: list[str]  # The words before the name.


@dataclass
class Kernel:
    """All the declarations and overloads that share a name."""

    name: str
    declarations: list[KernelDeclaration] = field(default_factory=list)


def _parameter_name(tokens: Tokens, span: Span) -> str:
    words = tokens.words(span)
    for end in ("=", "["):
        words = words[: words.index(end)] if end in words else words
    return words[-1] if len(words) > 1 and words[-1].isidentifier() else ""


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
    parameters = [_parameter_name(tokens, item) for item in items]
    whole = Span(first, tokens.after(last))
    return KernelDeclaration(whole, name, parameters, prefix)


def find_kernels(tokens: Tokens) -> dict[str, Kernel]:
    found: defaultdict[str, dict[int, KernelDeclaration]] = defaultdict(dict)
    for keyword in tokens.find("__global__"):
        if declaration := _declaration(tokens, keyword):
            found[tokens[declaration.name]][declaration.name] = declaration
    return {name: Kernel(name, list(each.values())) for name, each in found.items()}
