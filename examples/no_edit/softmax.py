"""An ordinary Triton program that knows nothing of Faultline. Its kernel has no mask for its rows,
so it overruns whenever the autotuner tries a number of ROWS that does not divide the tensor's.

    faultline run python softmax.py      6 rows: a fault with ROWS=4
    faultline run python softmax.py 8    no fault
"""

import sys

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"ROWS": rows}) for rows in (2, 4)], key=["columns"])
@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, columns: tl.tensor, ROWS: tl.constexpr) -> None:
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, 128)[None, :]
    scores = tl.load(x + row * columns + column, mask=column < columns, other=-float("inf"))
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    shares = weights / tl.sum(weights, 1)[:, None]
    tl.store(out + row * columns + column, shares, mask=column < columns)


rows = int(sys.argv[1]) if len(sys.argv) > 1 else 6
x = torch.randn(rows, 100).cuda()
out = torch.empty_like(x)
softmax[lambda chosen: (triton.cdiv(rows, chosen["ROWS"]),)](x, out, 100)
torch.testing.assert_close(out.cpu(), x.cpu().softmax(1))
print("The result is right.")
