"""Loads the library that follows PyTorch's allocator: see native/torch/."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

from .run_folder import run_script, say, string_abi_of_torch


def follow_the_allocator() -> None:
    torch = sys.modules["torch"]
    if torch.version.cuda is None:
        return
    try:
        facts = torch.__path__[0], sys.prefix, torch.__version__, string_abi_of_torch()
        path = run_script("torch_library.sh", *facts)
        if not path or ctypes.CDLL(path, os.RTLD_GLOBAL).faultline_torch_follow_blocks():
            return
        why = "it is not PyTorch's own"
    except Exception as error:  # PyTorch would raise it from the first use of CUDA.
        why = str(error)
    say(f"PyTorch's allocator gives no bounds, and only data_ptr does: {why}")


def follow_once_cuda_starts(cuda: Any) -> None:
    """PyTorch makes the call before it has allocated anything."""
    cuda._lazy_call(follow_the_allocator)
