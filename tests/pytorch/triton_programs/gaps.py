"""Correct launches that cannot be checked in full."""

import ctypes

import kernels
import torch
from common import numbers, run_cases, zeros


def table_of_pointers():
    listed, out = numbers(16), zeros(16)
    kernels.through_a_table[(1,)](torch.tensor([listed.data_ptr()]).cuda(), out)
    assert torch.equal(out.cpu(), listed.cpu())


def launched_through_the_driver():
    rows, out = numbers(1), zeros(1)
    kernel = kernels.first_of_each_row[(1,)](zeros(1), out, 0)
    function = kernel.function if hasattr(kernel, "function") else kernel.cu_function  # handle
    values = [ctypes.c_void_p(each) for each in (rows.data_ptr(), out.data_ptr(), 0, 0, 0)]
    arguments = (ctypes.c_void_p * 5)(*map(ctypes.addressof, values))
    launch = ctypes.CDLL("libcuda.so.1").cuLaunchKernel
    assert launch(ctypes.c_void_p(function), 1, 1, 1, 128, 1, 1, 0, None, arguments, None) == 0
    assert torch.equal(out.cpu(), rows.cpu())


def only_compiled():
    kernels.copy_vectors.warmup(torch.float32, torch.float32, 48, grid=(1,))


def pointer_of_another_library():
    class Pointer:
        dtype = torch.float32

        def data_ptr(self):
            return address.value

    address = ctypes.c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(ctypes.byref(address), 400) == 0
    source, target = numbers(100), zeros(100)
    kernels.copy[(1,)](source, Pointer(), 100, 1, 0)
    kernels.copy[(1,)](Pointer(), target, 100, 1, 0)
    assert torch.equal(target.cpu(), source.cpu())


run_cases(globals())
