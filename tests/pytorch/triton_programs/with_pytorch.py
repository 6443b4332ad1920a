"""Triton's kernels among PyTorch's graphs, devices, threads and processes."""

import multiprocessing
import os
import threading
from pathlib import Path

import kernels
import torch
import triton
from common import numbers, run_cases, time_once, zeros


def scatter_in_a_graph(last_place, launches_between=0):
    """The kernel is first loaded during the capture."""
    values, sums = numbers(2, 256), zeros(4, 128)
    places = torch.arange(512, dtype=torch.int32).cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.scatter[(1,)](values, places, sums, 512, 512)  # captured
    graph.replay()
    assert torch.equal(sums.flatten(), values.flatten())
    for n in range(launches_between):
        kernels.first_of_each_row[(1,)](values.as_strided((1, 2), (n, 1)), sums, n, num_warps=1)
    places[-1] = last_place
    graph.replay()


def right_graph():
    scatter_in_a_graph(511)


def wrong_graph_after_many_launches():
    scatter_in_a_graph(512, launches_between=40_000)


def on_two_devices():
    for device, count in ((0, 100), (1, 100), (0, 100), (1, 101)):
        with torch.cuda.device(device):
            kernels.copy[(1,)](numbers(100), zeros(128), count, 1, 0)
            torch.cuda.synchronize()


def on_threads():
    def work(count):
        source, target = numbers(count), zeros(count)
        for _ in range(200):
            kernels.copy[(1,)](source, target, count, 1, 0)
        results.append(torch.equal(source, target))

    results = []
    threads = [threading.Thread(target=work, args=[count]) for count in (3, 50, 77, 101)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [True] * 4


def overrun(count):
    kernels.copy[(1,)](numbers(count), zeros(128), count + 1, 1, 0)
    torch.cuda.synchronize()


def in_children():
    """A forked worker ends through os._exit, at once."""
    for method, count in (("fork", 10), ("spawn", 20)):
        child = multiprocessing.get_context(method).Process(target=overrun, args=[count])
        child.start()
        child.join()


def in_a_pool():
    """Leaving the block ends the worker with SIGTERM, at once."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.map(overrun, [40])


def fork_after_a_launch():
    overrun(30)
    if os.fork() == 0:
        os._exit(0)
    assert os.wait()[1] == 0


def address_as_a_number(count=16):
    listed = numbers(count)
    kernels.from_an_address[(1,)](listed.data_ptr(), zeros(16))


def wrong_address_as_a_number():
    address_as_a_number(15)


def tuned_with_a_disk_cache():
    configs = [triton.Config({"BLOCK": size}) for size in (64, 128)]

    tuned = triton.autotune(configs, ["count"], cache_results=True, do_bench=time_once)(
        kernels.scatter
    )
    tuned[(1,)](numbers(64), torch.arange(64).cuda(), zeros(64), 64)
    print(len(list(Path(os.environ["TRITON_CACHE_DIR"]).rglob("*.autotune.json"))))


def right_descriptor():
    from triton.tools.tensor_descriptor import TensorDescriptor

    source, out = numbers(15, 16), zeros(16, 16)
    described = TensorDescriptor(source, [15, 16], [16, 1], [16, 16])
    kernels.by_descriptor[(1,)](None, described, (2, out))
    assert torch.equal(out.cpu(), torch.cat([2 * source.cpu(), torch.zeros(1, 16)]))


def descriptor_made_by_the_kernel():
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    kernels.with_own_descriptor[(1,)](numbers(16, 16), zeros(16))


def tensor_cores():
    from bench.with_triton.kernels import CONSTANTS, OPTIONS, attention, matmul

    left, right = numbers(100, 80, dtype=torch.half), numbers(80, 48, dtype=torch.half)
    out = torch.empty(100, 48, dtype=torch.half, device="cuda")
    matmul[(1, 1)](left, right, out, 100, 48, 80, **CONSTANTS["matmul"], **OPTIONS)
    assert torch.equal(out.cpu().float(), left.cpu().float() @ right.cpu().float())

    # The host cannot prove this launch right, so the checked copy's loop runs.
    out.zero_()
    start = torch.zeros(1, dtype=torch.int32, device="cuda")
    kernels.product_from[(1, 1)](matmul, start, left, right, out, 100, 48, 80, **OPTIONS)
    assert torch.equal(out.cpu().float(), left.cpu().float() @ right.cpu().float())

    q, k, v = (numbers(80 + n, 64).cpu()[:80] / 4 for n in range(3))
    out = torch.empty(80, 64, dtype=torch.half, device="cuda")
    given = [each.half().cuda() for each in (q, k, v)]
    attention[(1,)](*given, out, 80, **CONSTANTS["attention"], **OPTIONS)
    torch.testing.assert_close(out.cpu().float(), (q @ k.t()).softmax(1) @ v, atol=2e-3, rtol=0)


def launches_with_attributes():
    for option in ({"launch_cooperative_grid": True}, {"launch_pdl": True}, {"num_ctas": 2}):
        source, target = numbers(1024), zeros(1024)
        kernels.copy_vectors[(4,)](source, target, 1024, **option)
        assert torch.equal(source, target)
    kernels.fill_tiles[(2, 4)](zeros(3, 16), None, 1, 16, num_ctas=2)


if __name__ == "__main__":
    run_cases(globals())
