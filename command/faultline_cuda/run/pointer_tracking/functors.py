"""Lets a functor that a launch passes to a kernel look up the pointers that it holds."""

from __future__ import annotations

from collections.abc import Iterator

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.kernels import Kernel
from faultline_cuda.frontend.tokens import Span, Tokens
from faultline_cuda.run.rules.generated_code import RUN

FUNCTOR_PARAMETER = "faultline_functor"


def _lambdas(tokens: Tokens) -> Iterator[int]:
    """Where the parameters of each `[...] __device__ (...)` open."""
    for at in tokens.find("__device__"):
        if tokens[at - 1] == "]" and tokens[at - 2] != "]" and tokens[at + 1] == "(":
            yield at + 1


def _call_operators(tokens: Tokens) -> Iterator[int]:
    """The same for each __device__ operator() that is defined in its class."""
    for at in tokens.find("operator"):
        prefix = tokens.words(Span(tokens.start_of_statement(at), at))
        is_plain = "__device__" in prefix and not {"constexpr", "virtual"} & set(prefix)
        if (
            is_plain
            and tokens[at - 1] != "::"
            and tokens.words(Span(at + 1, at + 4)) == list("()(")
        ):
            after = tokens.after(at + 3)
            if tokens[after + (tokens[after] == "const")] == "{":
                yield at + 3


def add_table_parameters(tokens: Tokens, kernels: list[Kernel], edits: Edits) -> set[int]:
    """[=] __device__ (int i)  ->  [=] __device__ (int i, functor_table faultline_functor = {})

    Returns the position of each such list of parameters. A lambda's is part of the name of the
    kernel that takes it, so the host's pass must agree."""
    if not any(kernel.is_template for kernel in kernels):
        return set()
    changed = set()
    for opener in [*_lambdas(tokens), *_call_operators(tokens)]:
        closer = tokens.partner[opener]
        words = tokens.words(Span(opener + 1, closer))
        if "..." not in words and "=" not in words and words != ["void"]:
            parameter = f"__attribute__((unused)) {RUN}functor_table {FUNCTOR_PARAMETER} = {{}}"
            edits.insert(tokens.starts[closer], ", " * bool(words) + parameter)
            changed.add(tokens.starts[opener])
    return changed
