"""A matrix product and a fused attention, as Triton's users write them. All are row-major."""

import triton
import triton.language as tl

OPTIONS = {"num_warps": 4, "num_stages": 3}
CONSTANTS = {
    "matmul": {"TILE": 128, "STEP": 32},
    "attention": {"QUERIES": 128, "KEYS": 64, "WIDTH": 64},
}


@triton.jit
def matmul(
    left: tl.tensor,
    right: tl.tensor,
    out: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    depth: tl.tensor,
    TILE: tl.constexpr,
    STEP: tl.constexpr,
) -> None:
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    column = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    step = tl.arange(0, STEP)
    left_tile = left + row * depth + step[None, :]
    right_tile = right + step[:, None] * columns + column
    total = tl.zeros((TILE, TILE), tl.float32)
    for done in range(0, depth, STEP):
        a = tl.load(left_tile, mask=(row < rows) & (step[None, :] < depth - done), other=0.0)
        b = tl.load(right_tile, mask=(column < columns) & (step[:, None] < depth - done), other=0.0)
        total = tl.dot(a, b, total)
        left_tile += STEP
        right_tile += STEP * columns
    inside = (row < rows) & (column < columns)
    tl.store(out + row * columns + column, total.to(tl.float16), mask=inside)


@triton.jit
def attention(
    queries: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    row = tl.program_id(0) * QUERIES + tl.arange(0, QUERIES)[:, None]
    feature = tl.arange(0, WIDTH)[None, :]
    query = tl.load(queries + row * WIDTH + feature, mask=row < length, other=0.0)
    highest = tl.full((QUERIES,), -float("inf"), tl.float32)
    weight_sum = tl.zeros((QUERIES,), tl.float32)
    total = tl.zeros((QUERIES, WIDTH), tl.float32)
    for first in range(0, length, KEYS):
        token = first + tl.arange(0, KEYS)
        offsets, exists = token[:, None] * WIDTH + feature, token[:, None] < length
        scores = tl.dot(query, tl.trans(tl.load(keys + offsets, mask=exists, other=0.0)))
        scores = tl.where(token[None, :] < length, scores, -float("inf"))
        new_highest = tl.maximum(highest, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_highest[:, None]), tl.exp(highest - new_highest)
        value = tl.load(values + offsets, mask=exists, other=0.0)
        total = tl.dot(weights.to(tl.float16), value, total * decay[:, None])
        weight_sum, highest = weight_sum * decay + tl.sum(weights, 1), new_highest
    result = (total / weight_sum[:, None]).to(tl.float16)
    tl.store(out + row * WIDTH + feature, result, mask=row < length)


@triton.jit
def add(out: tl.tensor, x: tl.tensor, y: tl.tensor, count: tl.tensor) -> None:
    """With a negative count it does nothing, so that its launch can be timed."""
    if count > 0:
        i = tl.arange(0, 32)
        tl.store(
            out + i, tl.load(x + i, mask=i < count) + tl.load(y + i, mask=i < count), i < count
        )
