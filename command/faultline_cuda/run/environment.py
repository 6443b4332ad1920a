"""The environment in which every compiler that a command starts is replaced by compiler.py."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path

from faultline_cuda.paths import PACKAGE, digest, fingerprint
from faultline_cuda.run.folder import VARIABLE, Checks, Operators, RunFolder, Settings
from faultline_cuda.run.native import build_interceptor

# These caches cannot tell a checked build from an ordinary one.
CACHES_OFF = {
    "CCACHE_DISABLE": "1",
    "PIP_NO_CACHE_DIR": "1",
    "UV_NO_CACHE": "1",
    "TORCH_NO_COMPILER_WRAPPER": "1",
    "TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE": "0",
    "TORCHINDUCTOR_AUTOTUNE_REMOTE_CACHE": "0",
    "TORCHINDUCTOR_BUNDLED_AUTOTUNE_REMOTE_CACHE": "0",
    "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE": "0",
    "VLLM_DISABLE_COMPILE_CACHE": "1",  # It keeps what Inductor has compiled and timed.
}


def _prepended(variable: str, entry: str) -> dict[str, str]:
    return {variable: ":".join(filter(None, [entry, os.environ.get(variable)]))}


def _write_script(path: Path, module: str) -> None:
    """Writes a script that runs the `main` of one of this package's modules.

    It names this Python and its packages in full, since a build may change the environment."""
    entries = [str(PACKAGE.parent), *filter(None, sys.path[1:])]
    code = f"import sys; sys.path[:] = {entries!a}; import faultline_cuda.run.{module} as m"
    command = shlex.join([sys.executable, "-I", "-S", "-c", code + "; sys.exit(m.main())"])
    path.write_bytes(os.fsencode(f'exec {command} "$@"\n'))


def _write_scripts(folder: Path) -> None:
    """The interceptor runs the first and the last, and startup/ the others."""
    _write_script(folder / "compile.sh", "compiler")
    _write_script(folder / "torch_library.sh", "torch_library")
    _write_script(folder / "triton.sh", "triton_kernel")
    (folder / "uncached.sh").write_text('#!/bin/sh\nexec "$@"\n')
    (folder / "uncached.sh").chmod(0o700)


def stop_intercepting(folder: RunFolder) -> None:
    interceptor = folder.settings().interceptor
    entries = re.split("[: ]", os.environ.get("LD_PRELOAD", ""))
    os.environ["LD_PRELOAD"] = ":".join(entry for entry in entries if entry != interceptor)


def prepare_environment(
    folder: RunFolder, cache: Path, checks: Checks, bounds: str | None, operators: Operators
) -> dict[str, str]:
    interceptor = build_interceptor(cache)
    if {" ", ":"} & set(str(interceptor)):  # LD_PRELOAD has no way to quote these.
        link = folder.path / interceptor.name
        link.symlink_to(interceptor)
        interceptor = link
    folder.write_settings(Settings(str(cache), fingerprint(), checks, str(interceptor), operators))
    _write_scripts(folder.path)
    return {
        # A report on a Triton kernel needs its lines.
        **{name: value for name, value in os.environ.items() if name != "TRITON_DISABLE_LINE_INFO"},
        **CACHES_OFF,
        "TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER": "0",  # That one loads kernels without Triton.
        **_prepended("LD_PRELOAD", str(interceptor)),
        **_prepended("PYTHONPATH", str(PACKAGE / "run/startup")),
        # AddressSanitizer aborts by default if another library is preloaded before it.
        **_prepended("ASAN_OPTIONS", "verify_asan_link_order=0"),
        **({"FAULTLINE_BOUNDS": bounds} if bounds else {}),
        VARIABLE: str(folder.path),
        "TORCH_EXTENSIONS_DIR": str(cache / "torch" / digest(fingerprint(), repr(checks))),
    }
