"""Models under torch.compile."""

import os

import kernels
import torch
import torch._inductor.config
from common import numbers, run_cases, zeros


def train():
    torch.manual_seed(0)
    table = torch.nn.Embedding(10, 24).cuda()
    norm = torch.nn.LayerNorm(24).cuda()

    @torch.compile
    def loss(tokens):
        x = norm(table(tokens))
        return (torch.cat([x.sin(), x[:, 1:9] * 2], 1).softmax(1) ** 2).sum()

    value = loss(torch.tensor([1, 9, 3, 0, 7]).cuda())
    value.backward()
    print(value.item().hex(), table.weight.grad.sum().item().hex())


def view_of_the_storage():
    whole = numbers(16)
    doubled = torch.compile(lambda part: part.as_strided((16,), (1,)) * 2)(whole[:4])
    assert torch.equal(doubled, whole * 2)


def look_up(table, rows):
    scaled = table.cumsum(0)
    return scaled[rows]  # looks up


def bad_row():
    torch._inductor.config.assert_indirect_indexing = False
    torch.compile(look_up)(numbers(10, 8), torch.tensor([3, 10]).cuda())


def own_kernel():
    @torch.compile
    def model(x):
        out = torch.empty(3, 16, device="cuda")
        kernels.fill_tiles[(2, 4)](out, None, 1, 16)  # launches its own kernel
        return out + x

    model(zeros(3, 16))


def launch_after_a_graph_break():
    kernel = kernels.copy_vectors.warmup(zeros(48), zeros(48), 48, grid=(1,))

    @torch.compile
    def model(x):
        out = torch.empty_like(x)
        torch._dynamo.graph_break()
        kernel[(1, 1, 1)](x + 2, out, 48)
        return out

    x = numbers(48)
    assert torch.equal(model(x), x + 2)


def in_a_graph():
    model = torch.compile(lambda x: x.cos() + 1, mode="reduce-overhead")
    for step in range(3):
        x = numbers(40) + step
        torch.testing.assert_close(model(x), x.cos() + 1)


def with_the_static_launcher():
    torch._inductor.config.use_static_cuda_launcher = True
    x = numbers(40)
    assert torch.equal(torch.compile(lambda x: x * 3)(x), x * 3)


def with_a_cache_of_its_own():
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.environ["OWN_CACHE"]
    x = numbers(2048)
    assert torch.equal(torch.compile(lambda x: x * 5)(x), x * 5)


run_cases(globals())
