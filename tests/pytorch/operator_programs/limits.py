"""The values that PyTorch's own CUDA kernels accept, and the nearest ones that they assert on.

    python limits.py good           runs every good value, and prints how many there were
    python limits.py bad NAME...    runs each bad value in a child, which prints a line of JSON

Importing this module does not initialise CUDA.
"""

import json
import math
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.nn import functional

SIZE = 5  # Of the indexed dimension, and the number of classes. No other dimension has this size.
FLOAT_STEP = 2.0**-23  # From 1 to the next float32.
HALF_STEP = 2.0**-10


@dataclass(frozen=True)
class Limit:
    """The range of one argument of one operator."""

    call: Callable  # call(value) runs the operator with the value at `index` of the argument.
    argument: str  # Its name in the operator's ATen schema, with "input" for "self".
    index: list
    valid: tuple  # The lowest and the highest valid value. None stands for any finite value.
    good: tuple  # Values that run cleanly.
    bad: tuple  # Values that kill the context.


# Ranges that several operators share, as (valid, good, bad).
FROM_ZERO = (0, SIZE - 1), (0, SIZE - 1), (-1, SIZE)
FROM_EITHER_END = (-SIZE, SIZE - 1), (-SIZE, SIZE - 1), (-SIZE - 1, SIZE)
CLASS = (0, SIZE - 1), (0, SIZE - 1, -100), (-1, SIZE)
PROBABILITY = (0, 1), (0.0, 1.0), (-FLOAT_STEP, 1 + FLOAT_STEP, math.nan)
WEIGHT = (0, None), (0.0, 2.0**127), (-FLOAT_STEP, math.inf, math.nan)


def limit(operator, argument, shape, index, values, dtype=torch.int64, strided=False, cpu=False):
    """A limit on the tensor that `operator` takes, whose other elements are all 1.

    A strided tensor has its dimensions reversed in memory, and a gap after each element.
    """

    def call(value):
        host = torch.ones(shape, dtype=dtype)
        host[tuple(index)] = value
        device = "cpu" if cpu else "cuda"
        if strided:
            strides = [2 * math.prod(shape[:dimension]) for dimension in range(len(shape))]
            tensor = torch.empty_strided(shape, strides, dtype=dtype, device=device).copy_(host)
        else:
            tensor = host.to(device)
        return operator(tensor)

    return Limit(call, argument, index, *values)


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype).cuda()


def integers(*values):
    return torch.tensor(values).cuda()


def deterministic(operator):
    def call(tensor):
        # This sets the same flag as use_deterministic_algorithms, which also imports Inductor.
        torch.set_deterministic_debug_mode("error")
        try:
            return operator(tensor)
        finally:
            torch.set_deterministic_debug_mode("default")

    return call


# fmt: off
LIMITS = {
    # Embedding and index_select choose their kernel by the number of indices and the row's size.
    "embedding": limit(
        lambda i: functional.embedding(i, ones(SIZE, 3)),
        "indices", (2, 3), [1, 2], FROM_ZERO),
    "embedding_many_indices": limit(
        lambda i: functional.embedding(i, ones(SIZE, 4)),
        "indices", (2, 3, 4), [1, 0, 2], FROM_ZERO, torch.int32, strided=True),
    # max_norm rescales the indexed rows before anything checks the indices. A spare row keeps
    # that write inside the allocation for SIZE. Nothing would for -1, so it is left out.
    "embedding_max_norm": limit(
        lambda i: functional.embedding(i, ones(SIZE + 1, 3)[:SIZE], max_norm=1.0),
        "indices", (2, 3), [0, 1], ((0, SIZE - 1), (0, SIZE - 1), (SIZE,))),
    # Python flattens 2-D indices before it calls the operator, so these are 1-D.
    "embedding_bag_sum": limit(
        lambda i: functional.embedding_bag(i, ones(SIZE, 3), integers(0, 2), mode="sum"),
        "indices", (4,), [2], FROM_ZERO),
    "embedding_bag_max": limit(
        lambda i: functional.embedding_bag(
            i, ones(SIZE, 3).requires_grad_(), integers(0, 2), mode="max", padding_idx=-1),
        "indices", (4,), [3], FROM_ZERO, torch.int32),
    # An offset must not be below the one before it either, which is no range of one element.
    "embedding_bag_offsets": Limit(
        lambda value: functional.embedding_bag(
            integers(1, 1, 1, 1), ones(SIZE, 3), integers(0, 0, value), mode="mean"),
        "offsets", [2], (0, 4), (0, 4), (-1, 5)),

    "index": limit(
        lambda i: ones(SIZE, 4)[i],
        "indices[0]", (3,), [1], FROM_EITHER_END),
    "index_second_tensor": limit(
        lambda i: ones(3, SIZE)[integers(2, -3, 0), i],
        "indices[1]", (2, 3), [1, 0], FROM_EITHER_END, strided=True),
    # The mask is one entry of `indices` and covers two dimensions.
    "index_after_slice_and_mask": limit(
        lambda i: ones(3, 2, 2, SIZE)[:, torch.eye(2, dtype=torch.bool).cuda(), i],
        "indices[2]", (3, 2), [2, 1], FROM_EITHER_END, torch.int32),
    "index_on_cpu": limit(
        lambda i: ones(SIZE, 3)[i],
        "indices[0]", (2, 3), [1, 1], FROM_EITHER_END, cpu=True),
    "index_list": Limit(
        lambda value: ones(3, SIZE)[:, [1, 1, value]],
        "indices[1]", [2], *FROM_EITHER_END),
    "index_put": limit(
        lambda i: ones(SIZE, 3).index_put_((i,), ones(3)),
        "indices[0]", (2, 3), [0, 2], FROM_EITHER_END),
    "index_put_accumulate": limit(
        lambda i: ones(3, SIZE).index_put((integers(2, -3, 0), i), ones(2, 3), accumulate=True),
        "indices[1]", (2, 3), [1, 1], FROM_EITHER_END),

    "index_select": limit(
        lambda i: ones(3, SIZE).index_select(-1, i),
        "index", (4,), [2], FROM_ZERO, torch.int32, strided=True),
    "index_add": limit(
        lambda i: ones(SIZE, 3).index_add_(0, i, ones(4, 3)),
        "index", (4,), [3], FROM_ZERO),
    # Deterministic index_add, index_copy and scatter call index_put_, which takes negative indices.
    "index_add_deterministic": limit(
        deterministic(lambda i: ones(SIZE, 3).index_add(0, i, ones(4, 3))),
        "index", (4,), [1], FROM_EITHER_END),
    "index_copy": limit(
        lambda i: ones(3, SIZE).index_copy(1, i, ones(3, 4)),
        "index", (4,), [1], FROM_ZERO),
    "index_fill": limit(
        lambda i: ones(3, SIZE).index_fill(1, i, 2.0),
        "index", (4,), [2], FROM_EITHER_END),
    "index_reduce": limit(
        lambda i: ones(SIZE, 3).index_reduce(0, i, ones(4, 3), "amax", include_self=False),
        "index", (4,), [2], FROM_ZERO),

    "gather": limit(
        lambda i: ones(2, SIZE).gather(1, i),
        "index", (2, 3), [1, 0], FROM_ZERO, strided=True),
    "scatter": limit(
        lambda i: ones(SIZE, 3).scatter(0, i, ones(2, 3)),
        "index", (2, 3), [0, 2], FROM_ZERO),
    "scatter_value": limit(
        lambda i: ones(2, SIZE).scatter_(-1, i, 2.0),
        "index", (2, 3), [1, 1], FROM_ZERO),
    "scatter_add": limit(
        lambda i: ones(2, SIZE).scatter_add_(1, i, ones(2, 3)),
        "index", (2, 3), [1, 2], FROM_ZERO, torch.int32),
    "scatter_reduce": limit(
        lambda i: ones(2, SIZE).scatter_reduce(1, i, ones(2, 3), "amax"),
        "index", (2, 3), [0, 1], FROM_ZERO),
    # These three index the flattened tensor. Given a dim, take_along_dim accepts every value.
    "take": limit(
        lambda i: ones(2, 4).take(i),
        "index", (2, 3), [1, 2], ((-8, 7), (-8, 7), (-9, 8))),
    "put": limit(
        lambda i: ones(2, 4).put_(i, ones(6)),
        "index", (2, 3), [1, 0], ((-8, 7), (-8, 7), (-9, 8))),
    "take_along_dim": limit(
        lambda i: ones(2, 4).take_along_dim(i),
        "indices", (2, 3), [1, 1], ((0, 7), (0, 7), (-1, 8))),

    "nll_loss_1d": limit(
        lambda target: functional.nll_loss(ones(SIZE), target),
        "target", (), [], CLASS),
    # 156 has the same bits as the default ignore_index, -100, but is not ignored.
    "nll_loss_uint8": limit(
        lambda target: functional.nll_loss(ones(3, SIZE), target, reduction="none"),
        "target", (3,), [1], ((0, SIZE - 1), (0, SIZE - 1), (SIZE, 156)), torch.uint8),
    "nll_loss_4d": limit(
        lambda target: functional.nll_loss(
            ones(2, SIZE, 3, 4), target, ignore_index=255, reduction="none"),
        "target", (2, 3, 4), [1, 0, 2], ((0, SIZE - 1), (0, SIZE - 1, 255), (-1, SIZE, -100)),
        strided=True),
    "cross_entropy": limit(
        lambda target: functional.cross_entropy(ones(3, SIZE), target),
        "target", (3,), [2], CLASS),
    "cross_entropy_3d_smoothed": limit(
        lambda target: functional.cross_entropy(
            ones(2, SIZE, 3), target, reduction="sum", label_smoothing=0.1),
        "target", (2, 3), [1, 2], CLASS),
    "binary_cross_entropy_input": limit(
        lambda p: functional.binary_cross_entropy(p, ones(2, 3)),
        "input", (2, 3), [1, 0], PROBABILITY, torch.float32, strided=True),
    "binary_cross_entropy_half_target": limit(
        lambda p: functional.binary_cross_entropy(ones(2, 1, 3, dtype=torch.float16), p),
        "target", (2, 1, 3), [1, 0, 2], ((0, 1), (0.0, 1.0), (-HALF_STEP, 1 + HALF_STEP)),
        torch.float16),

    # multinomial has other kernels, with other asserts, for several samples with replacement.
    "multinomial": limit(
        lambda weights: torch.multinomial(weights, 1),
        "input", (2, 3), [1, 2], WEIGHT, torch.float32),
    "multinomial_with_replacement": limit(
        lambda weights: torch.multinomial(weights, 2, replacement=True),
        "input", (2, 3), [1, 1], WEIGHT, torch.float32),
    "one_hot": limit(
        lambda classes: functional.one_hot(classes, SIZE),
        "input", (2, 3), [1, 0], FROM_ZERO),
    "one_hot_inferred": limit(
        functional.one_hot,
        "input", (2, 3), [0, 2], ((0, None), (0, 9), (-1,))),
}
# fmt: on


def run_good():
    count = 0
    for name, entry in LIMITS.items():
        for value in entry.good:
            try:
                entry.call(value)
                torch.cuda.synchronize()
            except Exception as error:
                raise RuntimeError(f"{name} failed for the good value {value}") from error
            count += 1
    print(count)


def context_is_lost():
    try:
        torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


def try_bad(name, value):
    try:
        LIMITS[name].call(value)
    except Exception as error:
        # An operator that launches several kernels may notice the assert itself.
        print(f"{name}({value}): {error}", file=sys.stderr, flush=True)
    result = {"name": name, "value": value, "pid": os.getpid(), "died": context_is_lost()}
    print(json.dumps(result), flush=True)


def run_bad(names):
    """Forks for each value. A child can only use CUDA if its parent has not."""
    for name in names:
        for value in LIMITS[name].bad:
            child = os.fork()
            if child == 0:
                status = 1
                try:
                    try_bad(name, value)
                    status = 0
                finally:
                    os._exit(status)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status != 0:
                sys.exit(f"{name}({value}): the child ended with status {status}")


if __name__ == "__main__":
    if sys.argv[1:] == ["good"]:
        run_good()
    elif sys.argv[1:2] == ["bad"] and sys.argv[2:]:
        run_bad(sys.argv[2:])
    else:
        sys.exit(__doc__)
