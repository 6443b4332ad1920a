"""Builds native/torch/ for one PyTorch, and prints its path. startup/ runs this, and loads that."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.paths import NATIVE
from faultline_cuda.run import native
from faultline_cuda.run.cache import cached
from faultline_cuda.run.environment import stop_intercepting
from faultline_cuda.run.folder import Event, RunFolder
from faultline_cuda.toolchain.diagnostics import first_error
from faultline_cuda.toolchain.nvcc import find_nvcc

FIRST_TO_NEED_CPP20 = (2, 12)


def _build(run: RunFolder, nvcc: str, torch: Path, prefix: Path, version: str, abi: str) -> Path:
    libraries = torch / "lib"
    built = (libraries / "libc10_cuda.so").stat()
    identity = [str(torch), version, abi, str(built.st_mtime_ns)]
    folder = native.folder_for(Path(run.settings().cache), "torch", ["torch", "runtime"], *identity)
    release = tuple(map(int, version.split(".")[:2]))
    # A wheel has its headers inside the package, and a conda package has them in its prefix.
    headers = torch / "include" if (torch / "include/c10").is_dir() else prefix / "include"

    def fill(draft: Path) -> None:
        run.post(Event(text=f"building the library that follows PyTorch {version}'s allocator"))
        options = [f"-std=c++{20 if release >= FIRST_TO_NEED_CPP20 else 17}", "-O1", "-w"]
        options += [f"-D_GLIBCXX_USE_CXX11_ABI={abi}", f"-I{headers}", "-Xcompiler=-fPIC"]
        options += ["-shared", "-cudart=none", f"-L{libraries}", "-lc10_cuda", "-lc10"]
        native.run_tool([nvcc, NATIVE / "torch/blocks.cpp", *options, "-o", draft / "torch.so"])

    cached(folder, fill)
    return folder / "torch.so"


def main() -> int:
    run, (torch, prefix, version, abi) = RunFolder.of_this_process(), sys.argv[1:]
    stop_intercepting(run)
    if (nvcc := find_nvcc()) is None:  # Then this run builds no checked kernel either.
        return 0
    try:
        library = _build(run, nvcc, Path(torch), Path(prefix), version, abi)
    except (CommandError, OSError) as error:
        print(first_error(str(error)), file=sys.stderr)
        return 1
    sys.stdout.buffer.write(os.fsencode(library))
    return 0
