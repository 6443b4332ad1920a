"""Builds the two pieces of native/ that are compiled once: the interceptor and the runtime."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.paths import NATIVE, digest, include_folder
from faultline_cuda.run.cache import cached
from faultline_cuda.run.folder import Settings


def run_tool(command: Sequence[str | Path], env: dict[str, str] | None = None) -> str:
    result = subprocess.run(command, capture_output=True, errors="replace", env=env, check=False)
    if result.returncode != 0:
        raise CommandError(f"{Path(command[0]).name} failed: {result.stderr.strip()}")
    return result.stdout


def build_interceptor(cache: Path, fingerprint: str) -> Path:
    folder = cache / "native" / f"interceptor-{fingerprint}"

    def fill(draft: Path) -> None:
        compiler = next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)
        if compiler is None:
            raise CommandError("no C compiler was found. Install gcc, which nvcc needs too.")
        source = NATIVE / "interceptor/intercept.c"
        run_tool([compiler, "-shared", "-fPIC", "-O1", source, "-o", draft / "intercept.so"])

    try:
        cached(folder, fill)
    except OSError as error:
        raise CommandError(
            f"cannot write to the cache in {cache}: {error.strerror}. Set FAULTLINE_CACHE_DIR to "
            "a writable folder."
        ) from None
    return folder / "intercept.so"


def build_runtime(settings: Settings, compiler: str, flags: Sequence[str]) -> Path:
    """Builds the runtime with the user's compiler, and the flags that choose its C++ library."""
    kept = [flag for flag in flags if flag.startswith(("-D_GLIBCXX_", "-stdlib=", "--sysroot="))]
    program = Path(shutil.which(compiler) or compiler).resolve()
    identity = run_tool([compiler, "-dumpversion"]) + str(program.parent)
    key = digest(settings.fingerprint, identity, *sorted(set(kept)))
    folder = Path(settings.cache, "native", f"runtime-{key}")

    def fill(draft: Path) -> None:
        output = draft / "runtime.o"
        options = ["-xc++", "-std=c++17", "-O1", "-fPIC", "-w", f"-I{include_folder()}", *kept]
        run_tool([compiler, *options, "-c", NATIVE / "runtime/runtime.cpp", "-o", output])
        # Every checked object gets a copy of the runtime. Weak symbols let the linker keep one.
        run_tool(["objcopy", "--wildcard", "--weaken-symbol=*faultline*runtime*", output])

    cached(folder, fill)
    return folder / "runtime.o"


def merge(compiler: str, objects: Sequence[Path], output: Path) -> None:
    """Links several objects into one object."""
    run_tool([compiler, "-r", "-nostdlib", *objects, "-o", output])
