"""Calls a hook on each of some modules, once the program has imported it."""

from __future__ import annotations

import importlib
import importlib.machinery
from collections.abc import Sequence
from types import ModuleType

from .run_folder import say

# For each module, the file of this package that has its hook, and the hook.
HOOKS = {
    "torch.cuda": ("cuda_start", "load_once_cuda_starts"),
    "torch.utils.cpp_extension": ("extensions", "redirect"),
    "torch._dynamo.skipfiles": ("inductor", "hide_from_dynamo"),  # Before PyTorch 2.3.
    "torch._dynamo.trace_rules": ("inductor", "hide_from_dynamo"),
    # One of these three defines cache_dir, depending on the release.
    "torch._inductor.runtime.cache_dir_utils": ("inductor", "redirect_cache"),
    "torch._inductor.runtime.runtime_utils": ("inductor", "redirect_cache"),
    "torch._inductor.utils": ("inductor", "redirect_cache"),
    "torch._inductor.runtime.static_cuda_launcher": ("inductor", "list_static_launches"),
    "torch._inductor.runtime.static_triton_launcher": ("inductor", "list_static_launches"),
    "torch._inductor.runtime.triton_heuristics": ("inductor", "list_saved_kernels"),
    "triton.code_gen": ("triton_hook", "say_unsupported"),  # Only Triton 1 has it.
    "triton.compiler": ("triton_hook", "check_loaded_kernels"),
    "triton.runtime.autotuner": ("triton_hook", "keep_timings_off_the_disk"),
}


class HookedLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        file, hook = HOOKS[self.name]
        try:
            getattr(importlib.import_module(f".{file}", __package__), hook)(module)
        except Exception as error:  # The program's own import must not fail for this.
            say(f"this release of {self.name} cannot be hooked: {error!r}")


class HookFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, _target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in HOOKS:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None and spec.origin.endswith(".py"):
            spec.loader = HookedLoader(name, spec.origin)
        return spec
