"""crashes.py CASE...: each crashes in a kernel that has no checks, at the line that names it."""

import contextlib
import ctypes
import os
import threading
import time
from pathlib import Path

import torch
from cases import cuda, dangling, run_each_in_a_child, table
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint


def bce():
    model = nn.Sequential(nn.Linear(4, 4), nn.Sigmoid()).cuda()
    image = torch.rand(2, 1, 4, 4)
    image[1, 0, 2] = 0
    image = image.cuda()
    normalised = image / image.norm(dim=-1, keepdim=True)
    loss = functional.binary_cross_entropy(model(normalised), table(2, 1, 4, 4))  # bce
    loss.backward()


def embedding():
    return nn.Embedding(100, 8).cuda()(cuda([[1, 2, 3], [4, 100, 6]])) * 2  # embedding


def cross_entropy():
    return nn.CrossEntropyLoss()(table(4, 10), cuda([1, -100, 10, 3])) * 2  # cross_entropy


def segmentation():
    labels = torch.zeros(2, 4, 4, dtype=torch.long)
    labels[1, 2, 3] = 255
    return functional.cross_entropy(table(2, 3, 4, 4), labels.cuda()) * 2  # segmentation


def index():
    return table(5, 7, 2)[:, cuda([0, -7, -8])] * 2  # index


def index_put():
    x = table(5, 7)
    x[cuda([0, 1]), cuda([6, 7])] = table(2)  # index_put


def index_select():
    return table(5, 7).index_select(-1, cuda([0, 7]).int()) * 2  # index_select


def gather():
    return table(3, 4).gather(1, cuda([[0, 1, 2], [3, 3, -1]]).t()) * 2  # gather


def scatter():
    return table(3, 4).scatter_add_(0, cuda([[0, 3]]), table(1, 2)) * 2  # scatter


def multinomial():
    return torch.multinomial(cuda([[0.5, 0.5], [0.2, float("nan")]]), 1) * 2  # multinomial


def one_hot():
    return functional.one_hot(cuda([0, 5, 2]), 5) * 2  # one_hot


def first_of_many():
    """A scan's threads go round more than once, and those of a later block find one first."""
    tokens = torch.zeros(300, 500, dtype=torch.int32)
    tokens[200, 1], tokens[262, 150], tokens[299] = 7, 8, 9
    return functional.embedding(tokens.cuda(), table(7, 1))  # first_of_many


def first_of_two_arguments():
    return table(5, 7)[cuda([0, 5]), cuda([7, 0])]  # first_of_two_arguments


def beyond_doubles():
    return table(5)[cuda([2**53 + 1])]  # beyond_doubles


def negative_where_deterministic():
    torch.set_deterministic_debug_mode("error")
    return table(5).index_add(0, cuda([-1, 5]), table(2))  # negative_where_deterministic


def after_a_harmless_finding():
    """The first lookup has an empty result, so nothing asserts on its index."""
    table(5, 0)[cuda([9])]
    return table(4) + dangling()  # after_a_harmless_finding


def under_autocast():
    with torch.autocast("cuda"):
        return functional.cross_entropy(table(2, 3).half(), cuda([0, 3]))  # under_autocast


def under_vmap():
    return torch.vmap(lambda row, i: row.gather(0, i))(table(2, 3), cuda([[0], [3]]))  # under_vmap


def under_grad():
    def loss(scores):
        return functional.cross_entropy(scores, cuda([0, 7]))  # under_grad

    return torch.func.grad(loss)(table(2, 3))


def traced():
    model = torch.fx.symbolic_trace(nn.Sequential(nn.Embedding(4, 3)).cuda())
    return model(cuda([7]))  # traced


def in_backward():
    x, rows = table(4, 4).requires_grad_(), cuda([[0, 1]])
    picked = x.gather(0, rows)  # in_backward
    rows.data.add_(3)
    picked.sum().backward()


def in_backward_on_this_thread():
    with torch.autograd.set_multithreading_enabled(False):
        in_backward()


class Lookup(torch.autograd.Function):
    @staticmethod
    def forward(_context, x):
        return x * 2

    @staticmethod
    def backward(_context, gradient):
        return gradient[cuda([0, 1, 2, 4])]  # in_own_backward


def in_own_backward():
    doubled = Lookup.apply(table(4).requires_grad_())  # applies its own function
    doubled.sum().backward()


def in_a_checkpoint():
    rows = cuda([0, 1])

    def pick(x):
        return x.index_select(0, rows).sin()  # in_a_checkpoint

    picked = checkpoint(pick, table(4).requires_grad_(), use_reentrant=True)  # checkpoints
    rows.add_(3)
    picked.sum().backward()


def in_graph():
    weight, tokens, graph = table(10, 4), cuda([1, 2]), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        hidden = functional.embedding(tokens * 2, weight) * 2  # in_graph
    graph.replay()
    for _ in range(20_000):  # More calls than the log keeps of those outside a graph.
        tokens.record_stream(torch.cuda.current_stream())
    tokens.copy_(torch.tensor([1, 5]))
    graph.replay()  # replays
    return hidden


def in_a_kept_graph():
    weight, tokens, graph = table(10, 4), cuda([10]), torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        functional.embedding(tokens, weight)
    graph.replay()  # in_a_kept_graph


def side_stream():
    x = table(4) * 2
    with torch.cuda.stream(torch.cuda.Stream()):
        return x[cuda([4])] * 2  # side_stream


def on_another_device():
    x, rows = table(4).to("cuda:0"), torch.tensor([4]).to("cuda:1")
    torch.rand(4).to("cuda:1")[rows]  # on_another_device
    assert (x * 2).sum().item() >= 0
    torch.cuda.synchronize(1)


def in_a_thread():
    def look_up():
        return table(4)[cuda([4])]  # in_a_thread

    (worker := threading.Thread(target=look_up)).start()
    worker.join()


def illegal_address():
    x = table(4).sin()  # comes before
    return (x + dangling()) * 2  # illegal_address


def row_of_zeros():
    return torch.multinomial(cuda([[0.5, 0.5], [0, 0]]), 1)  # row_of_zeros


def in_own_operator():
    def look_up(x):
        return x[cuda([4])]  # in_own_operator

    library = torch.library.Library("own", "DEF")
    library.define("look_up(Tensor x) -> Tensor")
    library.impl("look_up", look_up, "CUDA")
    return torch.ops.own.look_up(table(4))  # calls its own operator


def beside_another_stream():
    has_begun, may_end = threading.Event(), threading.Event()

    def stay_open(_x):
        has_begun.set()
        may_end.wait()

    library = torch.library.Library("own", "DEF")
    library.define("wait(Tensor x) -> ()")
    library.impl("wait", stay_open, "CUDA")
    x, stream = table(4), torch.cuda.Stream()

    def wait():
        with torch.cuda.stream(stream):
            torch.ops.own.wait(x)  # waits

    (worker := threading.Thread(target=wait)).start()
    has_begun.wait()
    stream.synchronize()
    try:
        (dangling().neg() * 2).cpu()  # beside_another_stream
    finally:
        with contextlib.suppress(RuntimeError):
            x.neg()
        may_end.set()
        worker.join()


def in_generated_code():
    """Each is freed before the next is made, and may have the same address."""
    x = table(4)
    for n in range(50):
        scope = {"x": x, "rows": cuda([4 if n == 49 else 0])}
        exec(compile("\n" * n + "x[rows]", "generated.py", "exec"), scope)


def and_then_hangs():
    """No later call sees the error, so only the watcher can find it."""
    table(4)[cuda([4])]  # and_then_hangs
    reports, deadline = Path(os.environ["FAULTLINE_REPORT_DIR"]), time.monotonic() + 60
    while not list(reports.glob(f"*-{os.getpid()}.jsonl")):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def in_triton():
    from triton_kernels import double_from_a_table

    x = table(128) * 2
    y = torch.empty_like(x)
    double_from_a_table[(1,)](cuda([x.data_ptr()]), y, 128)
    assert torch.equal(y.cpu(), 2 * x.cpu())
    double_from_a_table[(1,)](cuda([x.data_ptr() + (1 << 40)]), y, 128)  # in_triton
    return y * 2


def compiled():
    @torch.compile
    def look_up(weight, tokens):
        return functional.embedding(tokens, weight).sin() * 2  # compiled

    weight = table(10, 4)
    torch.testing.assert_close(look_up(weight, cuda([1, 2])).cpu(), weight.cpu()[1:3].sin() * 2)
    return look_up(weight, cuda([1, 10])) * 2  # calls the compiled function


def in_extension():
    x = table(4) * 2
    ctypes.CDLL("./prebuilt.so").launch_wild(ctypes.c_void_p(x.data_ptr()))  # in_extension
    return x * 3


def in_a_binding():
    import prebuilt

    x = table(4, 2) * 2
    prebuilt.wild(table(3), cuda([0]), 0)
    prebuilt.wild(x, cuda([0, 1]).int(), 1 << 30)  # in_a_binding
    return x * 3


def unseen():
    """The launch goes through no import, as with a static CUDA runtime."""
    x = table(4).cos()  # comes before the unseen launch
    ctypes.CDLL("./prebuilt.so").launch_unseen(ctypes.c_void_p(x.data_ptr()))
    return x * 3


def with_checks():
    """Faults that checks see, in a library that was ported by hand and in Triton."""
    from triton_kernels import root

    x, ported = table(4), ctypes.CDLL("./ported.so")
    ported.leave_unwritten(ctypes.c_void_p(x.data_ptr()))  # unwritten
    ported.launch_too_many(ctypes.c_void_p(x.data_ptr()))  # bad_launch

    def launch():
        root[(1,)](x, x, 8)  # launches Triton

    launch()  # out_of_bounds


def correct():
    functional.cross_entropy(table(4, 10).requires_grad_(), cuda([1, -100, 9, 0])).backward()
    return table(5, 7, 2)[cuda([True] * 5), cuda([-7])]


run_each_in_a_child(globals())
