"""Finds the calls in host code that allocate memory or take a pointer from a tensor."""

from __future__ import annotations

from collections.abc import Iterator

from faultline_cuda.frontend.skip_list import SkipList
from faultline_cuda.frontend.tokens import Span, Tokens

DATA_POINTERS = ("data_ptr", "const_data_ptr", "mutable_data_ptr")
# Getters that mark a tensor only if they have template arguments: any container has a data().
TYPED_GETTERS = (
    "data",
    "packed_accessor",
    "packed_accessor32",
    "packed_accessor64",
    "generic_packed_accessor",
)
# CUDA's allocation functions, and the position of each one's size argument.
ALLOCATORS = {
    "cudaMalloc": 1,
    "cudaMallocManaged": 1,
    "cudaMallocAsync": 1,
    "cudaMallocFromPoolAsync": 1,
    "cudaMallocHost": 1,
    "cudaHostAlloc": 1,
    "cudaMallocPitch": 3,
}


def calls_of(
    tokens: Tokens, skip_list: SkipList, *names: str
) -> Iterator[tuple[int, Span, list[Span]]]:
    """For each call of these global functions: its name's token, its span and its arguments."""
    for name in tokens.find(*names):
        first = tokens.start_of_qualified(name)
        is_declared_here = tokens.is_identifier(first - 1)
        is_in_another_scope = name - first > 1 or tokens[first - 1] in (".", "->")
        if tokens[name + 1] != "(" or is_declared_here or is_in_another_scope:
            continue
        whole = Span(first, tokens.after(name + 1))
        if not skip_list.has_statement(*tokens.positions(whole)):
            yield name, whole, tokens.items(name + 1)


def tensor_before(tokens: Tokens, getter: int) -> Span | None:
    """The `x` of `x.data_ptr<float>()`, if the token `getter` is such a member."""
    is_typed = tokens[getter] in TYPED_GETTERS and tokens[getter + 1] == "<"
    dot = getter - 2 if tokens[getter - 1] == "template" else getter - 1
    opener = tokens.after_template_arguments(getter + 1)
    is_call = tokens[opener] == "(" and tokens[opener + 1] == ")"
    if (is_typed or tokens[getter] in DATA_POINTERS) and is_call and tokens[dot] in (".", "->"):
        return Span(tokens.start_of_postfix(dot - 1), dot)
    return None


def tensor_name(tokens: Tokens, tensor: Span) -> str:
    """The name for a report: `bias` for `bias.value()`, and `x` for `x.contiguous()`."""
    first, end = tokens.without_casts(tensor)
    while tokens.words(Span(end - 4, end)) in (
        [".", "value", "(", ")"],
        [".", "contiguous", "(", ")"],
    ):
        end -= 4
    return tokens.name(Span(first, end))
