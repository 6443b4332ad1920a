"""Gives each kernel that Triton loads a checked copy."""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from .run_folder import post_event
from .triton_copies import checked_copy
from .triton_handles import WatchedHandle
from .triton_launcher import checked_launcher
from .triton_releases import KernelFacts, Release, release_of
from .triton_runtime import load_runtime

LONGEST_CONSTANT = 40  # In characters.
_loading = threading.RLock()


def _reset_after_fork() -> None:
    global _loading
    _loading = threading.RLock()


def _say_unchecked(why: str) -> None:
    subject = f"Triton {getattr(sys.modules['triton'], '__version__', '')}"
    post_event("unchecked", subject, text=f"the kernels of {subject} run unchecked: {why}")


def say_unsupported(_module: object = None) -> None:
    _say_unchecked("it lacks the hook that 2.2 has, and 3.0 and later")


def _configuration(facts: KernelFacts) -> str:
    """Block sizes come before the many strides that are compiled in for being 1."""
    texts = [(name, str(getattr(value, "value", value))) for name, value in facts.constants.items()]
    texts.sort(key=lambda named: named[1] in ("1", "None"))
    texts += [("num_warps", str(facts.warps)), ("num_stages", str(facts.stages))]
    return ", ".join(f"{name}={text[:LONGEST_CONSTANT]}" for name, text in texts)


def _add_copy(kernel: Any, release: Release) -> bool:
    """Returns whether the kernel now has one."""
    runtime = load_runtime() if "ptx" in kernel.asm else "they are not for NVIDIA's GPUs"
    if isinstance(runtime, str):
        _say_unchecked(runtime)
        return False
    state, name = vars(kernel), release.name_of(kernel)
    function = state[release.function]
    try:
        facts = release.facts_of(kernel)
        folder, parameters = checked_copy(facts, kernel.n_regs)
        lines = "".join(f"{each.name}\t{each.number_type}\n" for each in parameters)
        configuration = _configuration(facts)
        attribute = next(each for each in release.launchers if each in state)
    except Exception as error:  # Whatever went wrong, the kernel runs as it would have.
        why = " ".join(str(error).split())[:300] or repr(error)
        runtime.add_unchecked_kernel(function, name, why)
        return False
    runtime.add_kernel(function, name, configuration, lines, str(folder))
    state[attribute] = checked_launcher(state[attribute], runtime, name, function, parameters)
    return True


def _with_copy(load: Callable[[Any], None], release: Release) -> Callable[[Any], None]:
    @functools.wraps(load)
    def load_with_copy(kernel: Any) -> None:
        if getattr(kernel, release.module) is not None:  # Triton calls this for every launch.
            return
        with _loading:
            if getattr(kernel, release.module) is not None:
                return
            # Another thread would launch the kernel as soon as it had a launcher. So a draft is
            # loaded, and the kernel takes all its attributes in one step.
            draft = object.__new__(type(kernel))
            vars(draft).update(vars(kernel))
            try:
                load(draft)
                has_copy = _add_copy(draft, release)
            finally:
                vars(kernel).update(vars(draft))
                setattr(draft, release.module, None)  # Or its destructor might unload that.
            if has_copy:
                WatchedHandle.watch(kernel, release.function, release.name_of(kernel))

    return load_with_copy


def check_loaded_kernels(compiler: Any) -> None:
    kernel_class = getattr(compiler, "CompiledKernel", None)
    if kernel_class is None:
        say_unsupported()
        return
    release, create = release_of(kernel_class), kernel_class.__init__

    # PyTorch imports Triton whether or not it uses it, so nothing is said until there is a kernel.
    @functools.wraps(create)
    def create_and_list(kernel: Any, *arguments: object, **options: object) -> None:
        create(kernel, *arguments, **options)
        if release is None:
            say_unsupported()
        else:
            post_event("compiled", release.name_of(kernel))

    kernel_class.__init__ = create_and_list
    if release is not None:
        kernel_class._init_handles = _with_copy(kernel_class._init_handles, release)
        setattr(kernel_class, release.function, WatchedHandle(release.function))
        os.register_at_fork(after_in_child=_reset_after_fork)


def keep_timings_off_the_disk(autotuner: Any) -> None:
    """An ordinary run would choose its configuration by the timings of checked kernels."""

    def time_again(
        _tuner: object, _key: object, _configs: object, time: Callable[[], None]
    ) -> bool:
        time()
        return False

    if hasattr(autotuner.Autotuner, "check_disk_cache"):
        autotuner.Autotuner.check_disk_cache = time_again
