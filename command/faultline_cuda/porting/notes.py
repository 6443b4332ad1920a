"""The rules that note where a pointer comes from. native/notes.hpp has what they call."""

from __future__ import annotations

from collections.abc import Iterator

from faultline_cuda.porting.edits import Edits
from faultline_cuda.porting.limits import Limits
from faultline_cuda.porting.source import literal
from faultline_cuda.porting.tokens import Span, Tokens

RUN = "::faultline_run::"
DATA_POINTERS = ("data_ptr", "const_data_ptr", "mutable_data_ptr")
# These count only with template arguments, since every container has a plain data().
TYPED_GETTERS = (
    "data",
    "packed_accessor",
    "packed_accessor32",
    "packed_accessor64",
    "generic_packed_accessor",
)
# For each, the position of its size among the arguments.
ALLOCATORS = {
    "cudaMalloc": 1,
    "cudaMallocManaged": 1,
    "cudaMallocAsync": 1,
    "cudaMallocFromPoolAsync": 1,
    "cudaMallocHost": 1,
    "cudaHostAlloc": 1,
    "cudaMallocPitch": 3,
}
# What these show of a captured graph would include the kernels that log its launches.
GRAPH_READERS = [
    f"{api}{call}{version}{stream}"
    for api in ("cuda", "cu")
    for call in ("GraphGetNodes", "GraphGetRootNodes", "GraphGetEdges", "StreamGetCaptureInfo")
    for version in ("", "_v2", "_v3")
    for stream in ("", "_ptsz")
]


def source_name(tokens: Tokens, name: str, index: int) -> str:
    place = tokens.source.place(tokens.starts[index])
    return f"{{{literal(name)}, {literal(place.file)}, {place.line}}}"


def calls_of(tokens: Tokens, limits: Limits, *names: str) -> Iterator[tuple[int, Span, list[Span]]]:
    """The name, the whole and the arguments of each call of one of CUDA's functions."""
    for name in tokens.find(*names):
        first = tokens.start_of_qualified(name)
        is_declared_here = tokens.is_identifier(first - 1)
        is_someone_elses = name - first > 1 or tokens[first - 1] in (".", "->")
        if tokens[name + 1] != "(" or is_declared_here or is_someone_elses:
            continue
        whole = Span(first, tokens.after(name + 1))
        if not limits.leaves_statement(*tokens.positions(whole)):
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
    """`bias.value()` and `x.contiguous()` go by the names `bias` and `x`."""
    first, end = tokens.without_casts(tensor)
    while tokens.words(Span(end - 4, end)) in (
        [".", "value", "(", ")"],
        [".", "contiguous", "(", ")"],
    ):
        end -= 4
    return tokens.name(Span(first, end))


def note_tensors(tokens: Tokens, limits: Limits, edits: Edits) -> None:
    """x.data_ptr<T>()  ->  noted(x, {"x", file, line}).data_ptr<T>()"""
    for getter in tokens.find(*DATA_POINTERS, *TYPED_GETTERS):
        tensor = tensor_before(tokens, getter)
        if tensor is None or limits.leaves_statement(*tokens.positions(tensor)):
            continue
        function = "noted" if tokens[tensor.end] == "." else "noted_pointee"
        source = source_name(tokens, tensor_name(tokens, tensor), getter)
        edits.wrap(*tokens.positions(tensor), f" {RUN}{function}(", f", {source})")


def note_allocations(tokens: Tokens, limits: Limits, edits: Edits) -> None:
    """cudaMalloc(&x, n)  ->  allocated(cudaMalloc(destination(&x), allocation_size(n)), ...)"""
    for name, whole, arguments in calls_of(tokens, limits, *ALLOCATORS):
        size = ALLOCATORS[tokens[name]]
        if len(arguments) <= size:
            continue
        destination = tokens.without_casts(arguments[0])
        edits.wrap(*tokens.positions(destination), f" {RUN}destination(", ")")
        edits.wrap(*tokens.positions(arguments[size]), f" {RUN}allocation_size(", ")")
        if tokens[name] == "cudaMallocPitch":
            edits.wrap(*tokens.positions(arguments[1]), f" {RUN}allocation_pitch(", ")")
        if tokens[destination.first] == "&":
            destination = tokens.without_casts(Span(destination.first + 1, destination.end))
        source = source_name(tokens, tokens.name(destination), name)
        edits.wrap(*tokens.positions(whole), f" {RUN}allocated(", f", {source})")


def note_releases(tokens: Tokens, limits: Limits, edits: Edits) -> None:
    """cudaFree(x)  ->  cudaFree(freed(x))"""
    for _, _, arguments in calls_of(tokens, limits, "cudaFree", "cudaFreeAsync", "cudaFreeHost"):
        for pointer in arguments[:1]:
            edits.wrap(*tokens.positions(pointer), f" {RUN}freed(", ")")
    for _, whole, _ in calls_of(tokens, limits, "cudaDeviceReset"):
        edits.wrap(*tokens.positions(whole), f" {RUN}device_was_reset(", ")")


def note_graph_readers(tokens: Tokens, limits: Limits, edits: Edits) -> None:
    """cudaGraphGetNodes(...)  ->  ((void)&is_graph_reader<>, cudaGraphGetNodes(...))"""
    for name, whole, arguments in calls_of(tokens, limits, *GRAPH_READERS):
        if "CaptureInfo" not in tokens[name] or len(arguments) > 3:  # The fourth gets the graph.
            edits.wrap(*tokens.positions(whole), f"((void)&{RUN}is_graph_reader<>, ", ")")
