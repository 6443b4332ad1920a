"""What torch.compile needs, beyond the hook in Triton."""

from __future__ import annotations

import functools
import sys
from pathlib import Path
from typing import Any

from .run_folder import CHECKED_BUILDS, checked_folder, post_event


def hide_from_dynamo(rules: Any) -> None:
    """It would trace this package's code, at a launch that it has not compiled in."""
    if hasattr(rules, "add"):
        rules.add(__package__)


def redirect_cache(module: Any) -> None:
    """Inductor keeps its timings, and the choices that it has made by them, all over its cache.

    Setting TORCHINDUCTOR_CACHE_DIR would not do, since a program may set that itself."""
    ordinary = getattr(module, "cache_dir", None)
    if ordinary is None or ordinary.__module__ != module.__name__:
        return

    @functools.wraps(ordinary)
    def cache_dir() -> str:
        folder: str = ordinary()
        return folder if CHECKED_BUILDS in Path(folder).parents else checked_folder(folder)

    module.cache_dir = cache_dir


def list_static_launches(module: Any) -> None:
    """The run switches that launcher off, but a program can switch it on again."""
    kernel_class = getattr(module, "StaticallyLaunchedTritonKernel", None)
    kernel_class = kernel_class or module.StaticallyLaunchedCudaKernel
    load = kernel_class.load_kernel

    @functools.wraps(load)
    def load_kernel(kernel: Any, *arguments: object, **options: object) -> object:
        post_event("kernel_with_gap", kernel.name, "Inductor's static launcher has no checks")
        return load(kernel, *arguments, **options)

    kernel_class.load_kernel = load_kernel


def list_saved_kernels(module: Any) -> None:
    tuner_class = module.CachingAutotuner
    method = "save_gpu_kernel" if hasattr(tuner_class, "save_gpu_kernel") else "save_cuda_kernel"
    save = getattr(tuner_class, method)

    @functools.wraps(save)
    def save_and_list(tuner: Any, *arguments: object, **options: object) -> object:
        why = "Inductor saves it for C++ code, whose launches have no checks"
        post_event("kernel_with_gap", tuner.fn.__name__, why)
        return save(tuner, *arguments, **options)

    setattr(tuner_class, method, save_and_list)


def is_generated(file: str) -> bool:
    return CHECKED_BUILDS in Path(file).parents


def model_line_of(file: str, line: int) -> str:
    """The innermost line outside PyTorch that Inductor has recorded for a line of its own code."""
    cache = getattr(sys.modules.get("torch._inductor.codecache"), "PyCodeCache", None)
    if cache is None:
        return ""
    torch = Path(sys.modules["torch"].__path__[0])
    frames = cache.stack_frames_for_code(file, line) or []
    own = [frame for frame in frames if torch not in Path(frame["filename"]).parents] or frames
    return f"{own[0]['filename']}:{own[0]['line']}" if own else ""
