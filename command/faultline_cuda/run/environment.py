"""The environment in which every compiler that a command starts is replaced by compiler.py."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path

from faultline_cuda.paths import PACKAGE, fingerprint
from faultline_cuda.run.folder import VARIABLE, RunFolder, Settings
from faultline_cuda.run.native import build_interceptor

# These caches cannot tell a checked build from an ordinary one.
CACHES_OFF = {"CCACHE_DISABLE": "1", "PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}


def _prepended(variable: str, entry: str) -> dict[str, str]:
    return {variable: ":".join(filter(None, [entry, os.environ.get(variable)]))}


def _write_compile_script(folder: RunFolder) -> None:
    """Writes the script that the interceptor runs in place of a compiler.

    It names this Python and its packages in full, since a build may change the environment."""
    path = [str(PACKAGE.parent), *filter(None, sys.path[1:])]
    code = f"import sys; sys.path[:] = {path!a}; import faultline_cuda.run.compiler as c"
    command = shlex.join([sys.executable, "-I", "-S", "-c", code + "; sys.exit(c.main())"])
    (folder.path / "compile.sh").write_bytes(os.fsencode(f'exec {command} "$@"\n'))


def prepare_environment(
    folder: RunFolder, cache: Path, *, offsets: bool, bounds: str | None
) -> dict[str, str]:
    interceptor = build_interceptor(cache)
    if {" ", ":"} & set(str(interceptor)):  # LD_PRELOAD has no way to quote these.
        link = folder.path / interceptor.name
        link.symlink_to(interceptor)
        interceptor = link
    folder.write_settings(Settings(str(cache), fingerprint(), offsets, str(interceptor)))
    _write_compile_script(folder)
    variant = f"{fingerprint()}-offsets" if offsets else fingerprint()
    return {
        **os.environ,
        **CACHES_OFF,
        **_prepended("LD_PRELOAD", str(interceptor)),
        **_prepended("PYTHONPATH", str(PACKAGE / "run/startup")),
        # AddressSanitizer aborts by default if another library is preloaded before it.
        **_prepended("ASAN_OPTIONS", "verify_asan_link_order=0"),
        **({"FAULTLINE_BOUNDS": bounds} if bounds else {}),
        VARIABLE: str(folder.path),
        "TORCH_EXTENSIONS_DIR": str(cache / "torch" / variant),
    }
