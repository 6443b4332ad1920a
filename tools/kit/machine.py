"""Prepares the GPU's machine, and the environment of the steps."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

from tools.kit import layout

CORES = len(os.sched_getaffinity(0))
# These would change what the steps check or time.
DROPPED_VARIABLES = ("FAULTLINE_", "CUDA_LAUNCH_BLOCKING", "CUDA_FORCE_PTX_JIT", "PYTEST_")


def prepare(kit: Path) -> None:
    layout.copy_kit(kit)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Many tests abort, and CUDA's cores are huge.
    # Without persistence mode, the driver starts the GPU anew whenever no process has it open,
    # which takes seconds. This holds it open, and makes no context. A step reports a missing GPU.
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcuda.so.1").cuInit(0)


def driver_version() -> str:
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True, timeout=30).split()[0]
    except (OSError, IndexError, subprocess.SubprocessError):
        return "unknown"


def joined(*paths: str | Path | None) -> str:
    return os.pathsep.join(str(path) for path in paths if path)


def environment() -> dict[str, str]:
    env = {k: v for k, v in os.environ.items() if not k.startswith(DROPPED_VARIABLES)}
    toolkit = Path(env.get("CUDA_HOME") or "/usr/local/cuda")
    has_faultline = layout.FIXED_ROOT / "tools/dev/bin"
    path = joined(has_faultline, Path(sys.executable).parent, env.get("PATH"), toolkit / "bin")
    nvcc = shutil.which("nvcc", path=path)
    return {
        **env,
        "PATH": path,
        "CUDA_HOME": str(Path(nvcc).resolve().parents[1] if nvcc else toolkit),
        # The kit's libraries come last, so that the emulator can take the runtime's place.
        "LD_LIBRARY_PATH": joined(env.get("LD_LIBRARY_PATH"), layout.FIXED_ROOT / layout.LIBRARIES),
        "PYTHONPATH": joined(layout.FIXED_ROOT / layout.PACKAGES, env.get("PYTHONPATH")),
        "PYTHONUNBUFFERED": "1",
        # pytest names each test as it starts, so that the log shows which one hung.
        "PYTEST_ADDOPTS": "-vv --tb=short",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "FAULTLINE_TEST_NVCC": nvcc or "nvcc",
        "FAULTLINE_TEST_CXX": shutil.which("c++", path=path) or "c++",
    }
