"""Builds a library for one PyTorch, and prints its path. startup/ runs this, and loads that.

torch_library.sh allocator FACTS...   native/torch/blocks.cpp, which needs nvcc
torch_library.sh operators FACTS...   native/operators/, which needs g++ and Python's headers

The facts are the fields of `PyTorch`, in order.
"""

from __future__ import annotations

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path

from faultline_cuda.errors import CommandError
from faultline_cuda.paths import NATIVE, include_folder
from faultline_cuda.run import native
from faultline_cuda.run.cache import cached
from faultline_cuda.run.environment import stop_intercepting
from faultline_cuda.run.folder import Event, RunFolder
from faultline_cuda.toolchain.diagnostics import first_error
from faultline_cuda.toolchain.nvcc import find_nvcc

FIRST_TO_NEED_CPP20 = (2, 12)


@dataclass(frozen=True)
class PyTorch:
    package: str
    version: str
    abi: str  # Its _GLIBCXX_USE_CXX11_ABI.
    python_prefix: str
    python_version: str
    python_headers: str

    @property
    def libraries(self) -> Path:
        return Path(self.package, "lib")

    def options(self) -> list[str]:
        """For a file that includes its headers."""
        release = tuple(map(int, self.version.split(".")[:2]))
        # A wheel has its headers inside the package, and a conda package has them in its prefix.
        in_wheel = Path(self.package, "include/c10").is_dir()
        headers = Path(self.package if in_wheel else self.python_prefix, "include")
        standard = f"-std=c++{20 if release >= FIRST_TO_NEED_CPP20 else 17}"
        return [standard, f"-D_GLIBCXX_USE_CXX11_ABI={self.abi}", f"-I{headers}"]

    def folder_for(self, run: RunFolder, name: str, parts: list[str]) -> Path:
        built = str((self.libraries / "libc10_cuda.so").stat().st_mtime_ns)
        return native.folder_for(Path(run.settings().cache), name, parts, *astuple(self), built)


def _allocator(run: RunFolder, torch: PyTorch) -> Path | None:
    if (nvcc := find_nvcc()) is None:  # Then this run builds no checked kernel either.
        return None
    folder = torch.folder_for(run, "allocator", ["torch", "runtime"])

    def fill(draft: Path) -> None:
        text = f"building the library that follows PyTorch {torch.version}'s allocator"
        run.post(Event(text=text))
        options = [*torch.options(), "-O1", "-w", "-Xcompiler=-fPIC", "-shared", "-cudart=none"]
        options += [f"-L{torch.libraries}", "-lc10_cuda", "-lc10"]
        native.run_tool([nvcc, NATIVE / "torch/blocks.cpp", *options, "-o", draft / "blocks.so"])

    cached(folder, fill)
    return folder / "blocks.so"


def _compile_operators(torch: PyTorch, draft: Path) -> None:
    compiler = native.find_cpp_compiler()
    if not Path(torch.python_headers, "Python.h").is_file():
        raise CommandError(f"there is no Python.h in {torch.python_headers}. Install python3-dev.")
    common = ["-O2", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-fno-plt", "-w", "-pthread"]
    common.append(f"-I{include_folder()}")
    sources = {
        "torch/operators.cpp": torch.options(),
        "operators/library.cpp": ["-std=c++17", f"-D_GLIBCXX_USE_CXX11_ABI={torch.abi}"],
        "operators/python_frames.c": ["-xc", f"-I{torch.python_headers}"],
    }

    def compile_source(source: str) -> Path:
        output = draft / f"{Path(source).stem}.o"
        native.run_tool([compiler, *common, *sources[source], "-c", NATIVE / source, "-o", output])
        return output

    with ThreadPoolExecutor() as pool:
        objects = list(pool.map(compile_source, sources))
    libraries = [f"-L{torch.libraries}", "-ltorch_cuda", "-ltorch_cpu", "-lc10", "-ldl", "-pthread"]
    native.run_tool([compiler, "-shared", *objects, *libraries, "-o", draft / "operators.so"])
    for each in objects:
        each.unlink()
    shutil.copy(NATIVE / "operators/kernels.ptx", draft)


def _operators(run: RunFolder, torch: PyTorch) -> Path:
    folder = torch.folder_for(run, "operators", ["operators", "torch", "driver", "runtime"])
    # Each process of a job would otherwise try in turn, and fail as slowly.
    failure = run.path / f"{folder.name}.failure"

    def fill(draft: Path) -> None:
        if failure.exists():
            raise CommandError(failure.read_text())
        subject = f"the library that logs PyTorch {torch.version}'s operators"
        text = f"building {subject}. This is done once, and --no-operators skips it."
        run.post(Event("started", subject, str(os.getpid()), text))
        try:
            _compile_operators(torch, draft)
        except (CommandError, OSError) as error:
            failure.write_text(str(error))
            raise
        finally:
            run.post(Event("finished", subject))

    cached(folder, fill)
    return folder / "operators.so"


def main() -> int:
    run, (name, *facts) = RunFolder.of_this_process(), sys.argv[1:]
    stop_intercepting(run)
    try:
        library = (_allocator if name == "allocator" else _operators)(run, PyTorch(*facts))
    except (CommandError, OSError) as error:
        print(first_error(str(error)), file=sys.stderr)
        return 1
    sys.stdout.buffer.write(os.fsencode(library or ""))
    return 0
