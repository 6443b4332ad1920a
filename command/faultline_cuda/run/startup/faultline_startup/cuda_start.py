"""Loads the libraries that are built for each PyTorch, once that starts CUDA."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

from .run_folder import say, torch_library


def follow_the_allocator() -> None:
    """See native/torch/blocks.cpp."""
    try:
        path = torch_library("allocator")
        if not path or ctypes.CDLL(path, os.RTLD_GLOBAL).faultline_torch_follow_blocks():
            return
        why = "it is not PyTorch's own"
    except Exception as error:  # PyTorch would raise it from the first use of CUDA.
        why = str(error)
    say(f"PyTorch's allocator gives no bounds, and only data_ptr does: {why}")


def load_libraries() -> None:
    from .operators import log_the_operators

    if sys.modules["torch"].version.cuda is not None:
        follow_the_allocator()
        log_the_operators()


def load_once_cuda_starts(cuda: Any) -> None:
    """PyTorch makes the call before it has allocated anything."""
    cuda._lazy_call(load_libraries)
