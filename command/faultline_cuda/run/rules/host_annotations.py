"""Annotates host code, so that the runtime learns each buffer's size, name and line.

native/runtime/annotations.hpp has the functions that these edits call.
"""

from __future__ import annotations

from faultline_cuda.frontend.edits import Edits
from faultline_cuda.frontend.host_calls import (
    ALLOCATORS,
    DATA_POINTERS,
    TYPED_GETTERS,
    calls_of,
    tensor_before,
    tensor_name,
)
from faultline_cuda.frontend.skip_list import SkipList
from faultline_cuda.frontend.tokens import Span, Tokens
from faultline_cuda.run.rules.generated_code import RUN, source_name

# Functions that list a graph's nodes. A program that calls one would see the kernels that log its
# launches, so its launches are not logged during a capture.
GRAPH_READERS = [
    f"{api}{call}{version}{stream}"
    for api in ("cuda", "cu")
    for call in ("GraphGetNodes", "GraphGetRootNodes", "GraphGetEdges", "StreamGetCaptureInfo")
    for version in ("", "_v2", "_v3")
    for stream in ("", "_ptsz")
]


def note_tensors(tokens: Tokens, skip_list: SkipList, edits: Edits) -> None:
    """x.data_ptr<T>()  ->  noted(x, {"x", file, line}).data_ptr<T>()"""
    for getter in tokens.find(*DATA_POINTERS, *TYPED_GETTERS):
        tensor = tensor_before(tokens, getter)
        if tensor is None or skip_list.has_statement(*tokens.positions(tensor)):
            continue
        function = "noted" if tokens[tensor.end] == "." else "noted_pointee"
        source = source_name(tokens, tensor_name(tokens, tensor), getter)
        edits.wrap(*tokens.positions(tensor), f" {RUN}{function}(", f", {source})")


def note_allocations(tokens: Tokens, skip_list: SkipList, edits: Edits) -> None:
    """cudaMalloc(&x, n)  ->  allocated(cudaMalloc(destination(&x), allocation_size(n)), ...)"""
    for name, whole, arguments in calls_of(tokens, skip_list, *ALLOCATORS):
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


def note_releases(tokens: Tokens, skip_list: SkipList, edits: Edits) -> None:
    """cudaFree(x)  ->  cudaFree(freed(x))"""
    for _, _, arguments in calls_of(tokens, skip_list, "cudaFree", "cudaFreeAsync", "cudaFreeHost"):
        for pointer in arguments[:1]:
            edits.wrap(*tokens.positions(pointer), f" {RUN}freed(", ")")
    for _, whole, _ in calls_of(tokens, skip_list, "cudaDeviceReset"):
        edits.wrap(*tokens.positions(whole), f" {RUN}device_was_reset(", ")")


def note_graph_readers(tokens: Tokens, skip_list: SkipList, edits: Edits) -> None:
    """cudaGraphGetNodes(...)  ->  ((void)&is_graph_reader<>, cudaGraphGetNodes(...))"""
    for name, whole, arguments in calls_of(tokens, skip_list, *GRAPH_READERS):
        # cudaStreamGetCaptureInfo returns the graph only through its fourth argument.
        if "CaptureInfo" not in tokens[name] or len(arguments) > 3:
            edits.wrap(*tokens.positions(whole), f"((void)&{RUN}is_graph_reader<>, ", ")")
