"""Tensors are made and compared on the host, so that PyTorch needs no kernel of its own."""

import sys

import torch
import triton

VERSION = tuple(map(int, triton.__version__.split(".")[:2]))


def numbers(*shape, dtype=torch.float32):
    """Small whole numbers, which are exact in every type and in any order of summing."""
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randint(-4, 5, shape, generator=generator).to(dtype).cuda()


def zeros(*shape):
    return torch.zeros(*shape).cuda()


def time_once(launch, **_options):
    launch()
    return [1.0, 1.0, 1.0]


def autotune(configs, **options):
    """With a timer of the program's own, which does not clear 256 MB of cache."""
    if VERSION >= (3, 2):
        options["do_bench"] = time_once
    else:
        sys.modules["triton.runtime.autotuner"].do_bench = time_once
    return triton.autotune(configs, **options)


def run_cases(scope):
    """Runs the functions that the command line names, or else each one named case_*."""
    for name in sys.argv[1:] or [name for name in scope if name.startswith("case_")]:
        scope[name]()
        torch.cuda.synchronize()
        print(name, flush=True)
