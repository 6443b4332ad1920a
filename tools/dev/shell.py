"""./dev shell: runs a command as on a user's machine, with a CUDA build of PyTorch and Triton."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from tools.dev import builds, system, toolchain

FOLDER = system.BUILD / "shell"
# What is built or tuned here stays apart from the caches of the user's other work.
CACHES = {
    "FAULTLINE_CACHE_DIR": "faultline",
    "TORCH_EXTENSIONS_DIR": "torch_extensions",
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
    "TRITON_CACHE_DIR": "triton",
}


def environment(prefix: Path) -> dict[str, str]:
    def prepended(variable: str, *folders: Path) -> str:
        return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(variable)]))

    caches = {variable: FOLDER / "cache" / name for variable, name in CACHES.items()}
    for folder in caches.values():
        folder.mkdir(parents=True, exist_ok=True)
    return {
        **{variable: str(folder) for variable, folder in caches.items()},
        **os.environ,
        "PATH": prepended("PATH", system.ROOT / "tools/dev/bin", prefix / "bin"),
        "PYTHONPATH": prepended("PYTHONPATH", system.ROOT / "command"),
        "PYTHONNOUSERSITE": "1",  # Another PyTorch may be installed there.
        "CONDA_PREFIX": str(prefix),  # PyTorch finds CUDA's headers by it.
        "CUDA_HOME": str(prefix),
        "CUDACXX": str(prefix / "bin/nvcc"),
    }


def build_emulator(prefix: Path) -> Path:
    """For PyTorch's version of CUDA. Returns the script that runs a command on it."""
    script = FOLDER / "emulator/run"
    if not (FOLDER / "cmake_install.cmake").exists():  # Only a finished configure leaves this.
        system.progress("There is no GPU, so building the emulator for PyTorch's CUDA")
        options = [*builds.generator(FOLDER), f"-DCMAKE_CUDA_COMPILER={prefix / 'bin/nvcc'}"]
        system.run(["cmake", "-S", "tools/emulator", "-B", FOLDER, *options], quiet=True)
    system.run(["cmake", "--build", FOLDER, "--parallel", str(system.JOBS)], quiet=True)
    return script


def shell(command: Sequence[str]) -> NoReturn:
    """The command replaces this process, so it keeps its status, its signals and the terminal."""
    command = command or [os.environ.get("SHELL") or "sh"]
    prefix = toolchain.require("shell")
    env = environment(prefix)
    if shutil.which(command[0], path=env["PATH"]) is None:
        raise system.DevError(f"there is no command {command[0]}")
    with system.exclusive("shell"):
        if builds.is_emulated(FOLDER):
            command = [str(build_emulator(prefix)), *command]
    os.execvpe(command[0], list(command), env)
