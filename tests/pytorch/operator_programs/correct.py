"""correct.py CASE...: correct programs, which print what they compute to the last bit."""

import ctypes
import faulthandler
import hashlib
import multiprocessing
import sys
import threading

import torch
from cases import cuda, table
from torch import nn
from torch.nn import functional


def show(*tensors):
    data = repr([each.tolist() for each in tensors]).encode()
    print(hashlib.sha256(data).hexdigest(), flush=True)


def train(model, inputs, labels, optimiser, **options):
    optimiser = optimiser(model.cuda().parameters(), lr=0.01, **options)
    for _ in range(3):
        loss = functional.cross_entropy(model(inputs.cuda()), labels.cuda())
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        assert loss.isfinite()
        show(loss, *model.parameters())


def convolutional():
    layers = nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()
    model = nn.Sequential(*layers, nn.Linear(8, 3))
    train(model, torch.rand(2, 1, 6, 6), torch.tensor([0, 2]), torch.optim.SGD, momentum=0.9)


def transformer():
    layer = nn.TransformerEncoderLayer(6, 2, 8, batch_first=True)
    model = nn.Sequential(nn.Embedding(5, 6), layer, nn.Flatten(), nn.Linear(12, 3))
    train(model, torch.tensor([[0, 4], [1, 2]]), torch.tensor([-100, 2]), torch.optim.AdamW)


def recurrent():
    model = nn.Sequential(nn.EmbeddingBag(5, 4), nn.GRUCell(4, 4), nn.Linear(4, 3))
    train(model, torch.tensor([[0, 4], [1, 2]]), torch.tensor([1, 2]), torch.optim.Adam, fused=True)


def gradients_that_a_dispatch_mode_changes():
    x = table(4, 8).requires_grad_()
    show(*(torch.autograd.grad(y.sum(), x)[0] for y in (x.prod(), x.prod(1), x.cumprod(1))))


def unusual_tensors():
    rows, x = cuda([0, 1]), table(2, 3)
    show(x.to_sparse().index_select(0, rows).to_dense())
    show(torch.func.jacrev(lambda y: y[rows].sin())(x))
    show(torch.func.functionalize(lambda y: y.clone().index_fill_(0, rows, 2))(x))
    show(torch.nested.nested_tensor([x[0], x[1, :2]], layout=torch.jagged).cos().values())
    show(torch.nested.nested_tensor([x[0], x[1, :2]]).relu().to_padded_tensor(0))
    show(x[rows._neg_view()], x[rows.expand(3, 2)], x[rows[:0]], x[rows.view(*[1] * 9, 2)])
    with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True):
        print(x[rows].shape)
    whole = torch.zeros(8).cuda()
    storage = torch._C._construct_storage_from_data_pointer(whole.data_ptr() + 1, whole.device, 16)
    show(whole.new_empty(0).set_(storage))  # It is misaligned, and a plain copy does not mind.
    freed = table(4)
    freed.untyped_storage().resize_(0)
    show(torch.zeros_like(freed))


def an_error_on_the_host():
    try:
        table(2).gather(3, cuda([9]))
    except IndexError:
        show(table(2) * 2)


def graph():
    x, rows, captured = table(4), cuda([0, -4]), torch.cuda.CUDAGraph()
    x[rows]
    with torch.cuda.graph(captured):
        y = x[rows] * 2
    captured.replay()
    show(y)


def nodes_of_a_kept_graph():
    x, kept, count = table(4), torch.cuda.CUDAGraph(keep_graph=True), ctypes.c_size_t()
    with torch.cuda.graph(kept):
        x.add_(1)
    runtime = ctypes.CDLL(f"libcudart.so.{torch.version.cuda.partition('.')[0]}")
    runtime.cudaGraphGetNodes(ctypes.c_void_p(kept.raw_cuda_graph()), None, ctypes.byref(count))
    print(count.value, "node")


def compiles():
    graphs = []
    function = torch.compile(lambda x: x.sin() + 1, backend=lambda g, _: graphs.append(g) or g)
    show(function(table(4)))
    print(len(graphs), "graph")


def profiles():
    x, only_the_host = table(2, 2), [torch.profiler.ProfilerActivity.CPU]
    with torch.profiler.profile(activities=only_the_host, record_shapes=True) as profile:
        x[cuda([1])].sum()
    print([(each.name, each.input_shapes) for each in profile.events() if "aten" in each.name])


def forks():
    table(2).sin()
    worker = multiprocessing.get_context("fork").Process(target=lambda: show(torch.ones(2) * 2))
    worker.start()
    worker.join()


def ends_beside_a_daemon():
    x, has_begun = table(2), threading.Event()

    def work():
        while True:
            x.record_stream(torch.cuda.current_stream())
            has_begun.set()

    threading.Thread(target=work, daemon=True).start()
    has_begun.wait()


torch.backends.cudnn.deterministic = True
faulthandler.dump_traceback_later(600, exit=True)
for name in sys.argv[1:]:
    print(name, flush=True)
    torch.manual_seed(0)
    globals()[name]()
