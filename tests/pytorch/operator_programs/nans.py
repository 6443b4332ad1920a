"""nans.py CASE...: programs for --nans. The line that names a case makes its NaN."""

import math

import torch
from cases import cuda, run_each_in_a_child, table
from torch import nn
from torch.nn import functional


class ChangeDetector(nn.Module):
    """Compares two images by their features, and gives the probability that each pixel changed."""

    def __init__(self):
        super().__init__()
        self.features = nn.Conv2d(3, 4, 1, bias=False)
        self.head = nn.Sequential(nn.Conv2d(4, 1, 1), nn.Sigmoid())

    def forward(self, before, after):
        difference = (self.features(before) - self.features(after)).abs()
        difference = difference / difference.sum(dim=1, keepdim=True)  # change_detection
        return self.head(difference)


def change_detection():
    model, before, after = ChangeDetector().cuda(), torch.rand(2, 3, 4, 4), torch.rand(2, 3, 4, 4)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    for step in range(3):
        if step == 2:
            after[1, :, 2, 3] = before[1, :, 2, 3]
        changed = model(before.cuda(), after.cuda())  # calls the model
        loss = functional.binary_cross_entropy(changed, table(2, 1, 4, 4))  # takes the loss
        loss.backward()
        optimiser.step()


def long_before_the_crash():
    x = cuda([1.0, -1.0]).half().log()  # long_before_the_crash
    for _ in range(20_000):
        x.record_stream(torch.cuda.current_stream())
    torch.multinomial(x, 1)


def in_backward():
    x = torch.zeros(2, 3, dtype=torch.float64).cuda().requires_grad_()
    (x.sqrt() * 0).sum().backward()  # in_backward


def in_place_in_a_list():
    numerators, denominators = [table(2), cuda([1.0, 0.0])], [table(2) + 1, cuda([1.0, 0.0])]
    torch._foreach_div_(numerators, denominators)  # in_place_in_a_list


def into_an_output_that_held_nans():
    out = torch.full((2,), math.nan, dtype=torch.bfloat16).cuda()
    torch.sqrt(cuda([1.0, -1.0]).bfloat16(), out=out)  # into_an_output_that_held_nans


def in_graph():
    x, graph = cuda([1.0, 2.0]), torch.cuda.CUDAGraph()
    x.sqrt()
    with torch.cuda.graph(graph):
        x.sqrt() * 2  # in_graph
    graph.replay()
    x.sub_(1.5)
    graph.replay()


def in_triton():
    from triton_kernels import root

    x = cuda([1.0, 1.0, -1.0, 1.0])
    root[(1,)](x, torch.zeros_like(x), 4)  # in_triton


def under_vmap():
    torch.vmap(torch.log)(cuda([1.0, -1.0]))  # under_vmap


def after_a_masked_one():
    for x in cuda([[0.0, 1.0], [0.0, 2.0], [0.0, -1.0]]):
        torch.where(x > 0, x / x, 0)  # is masked
        x.cpu()
        x.sqrt()  # after_a_masked_one


def from_an_infinity():
    """The first is harmless, as one from a loss's scale is. A crash names the latest."""
    cuda([math.inf]) * 0
    scores = table(2, 3).masked_fill(cuda([[False], [True]]), -math.inf)
    torch.multinomial(scores.softmax(-1), 1)  # from_an_infinity


def from_the_data():
    torch.multinomial(torch.tensor([1.0, math.nan]).cuda() * 2, 1)  # from_the_data


def crash_with_no_nan():
    table(4)[cuda([4])]


def none_is_made():
    """NaNs that a program asks for, and that memory happens to hold."""
    x = table(8).masked_fill(cuda([True, False] * 4), math.nan).nan_to_num()
    torch.full_like(x, math.nan).nansum()
    del x
    unfilled = torch.empty(8, device="cuda")
    unfilled.index_fill_(0, cuda([1]), 1.0)
    table(2).resize_(8)
    (table(2) * torch.tensor(math.nan)).isnan()
    torch.view_as_real(torch.tensor([complex(math.nan, 0)]).cuda().clone())
    table(2, 2).to_sparse().to_dense()


def uninitialised():
    def pad(x):
        padded = torch.empty(8, device="cuda")
        padded[:3] = x
        return padded

    library = torch.library.Library("own", "DEF")
    library.define("pad(Tensor x) -> Tensor")
    library.impl("pad", pad, "CUDA")
    x = table(3)
    torch.full((128,), math.nan, device="cuda")  # The next tensor gets its memory.
    assert torch.ops.own.pad(x).isnan().any()
    functional.pad(x, (1, 1), value=math.nan)
    torch.multinomial(x - 1, 1)  # Its record says what the search has found.


def masked_in_a_backward_formula():
    x = torch.zeros(3).cuda().requires_grad_()
    base, exponent = cuda([0.0, 2.0]).requires_grad_(), cuda([2.0, 0.0]).requires_grad_()
    (x.norm() + x.std() + x.norm(3) + (base**exponent).sum()).backward()
    assert all(each.grad.isfinite().all() for each in (x, base, exponent))


run_each_in_a_child(globals())
