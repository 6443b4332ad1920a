"""Finds the launches that are written with chevrons, from tokens alone."""

from __future__ import annotations

from dataclasses import dataclass

from faultline_cuda.frontend.tokens import Span, Tokens


@dataclass(eq=False)
class Launch:
    """`k<<<...>>>(...)`"""

    whole: Span
    callee: Span
    name: int | None  # The token that names the kernel, or a variable that holds it.
    arguments: list[Span]


def kernel_name_in(tokens: Tokens, span: Span) -> int | None:
    """The k of `k`, `&a::k<T>` or `(void*)k`."""
    span = tokens.without_casts(span)
    name = tokens.before_template_arguments(span.end - 1)
    first = tokens.start_of_qualified(name)
    is_whole = first == span.first or (first == span.first + 1 and tokens[span.first] == "&")
    return name if is_whole and tokens.is_identifier(name) else None


def _launch_at(tokens: Tokens, chevrons: int) -> Launch | None:
    closer = chevrons + 1
    while tokens.words(Span(closer, closer + 4)) != [">", ">", ">", "("]:
        if tokens[closer] in ("", ";"):
            return None
        closer = tokens.after(closer)
    callee = Span(tokens.start_of_postfix(tokens.before_template_arguments(chevrons - 1)), chevrons)
    opener = closer + 3
    whole, name = Span(callee.first, tokens.after(opener)), kernel_name_in(tokens, callee)
    return Launch(whole, callee, name, tokens.items(opener))


def launches_in(tokens: Tokens) -> list[Launch]:
    return list(filter(None, (_launch_at(tokens, at) for at in tokens.find("<<<"))))
