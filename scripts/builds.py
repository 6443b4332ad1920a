"""Configures and builds the CMake presets."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts import tools

MODES = ("release", "checked")
JOBS = str(len(os.sched_getaffinity(0)))


@dataclass(frozen=True)
class Build:
    """A configured build folder."""

    folder: Path
    emulated: bool
    architecture: str

    def make(self, targets: Sequence[str] = (), *, quiet: bool = False) -> None:
        chosen = ["--target", *targets] if targets else []
        tools.run(["cmake", "--build", self.folder, "--parallel", JOBS, *chosen], quiet=quiet)

    def environment(self) -> dict[str, str]:
        """The environment in which a CUDA program runs on this build's device."""
        env = dict(os.environ)
        if self.emulated:
            folders = [str(self.folder / "emulator"), env.get("LD_LIBRARY_PATH")]
            env["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        return env


def configure(mode: str, folder: Path, options: Sequence[str] = ()) -> Build:
    env = {**os.environ, "CUDACXX": str(tools.nvcc())}
    tools.require_cmake()
    is_new = not (folder / "CMakeCache.txt").exists()
    generator = ["-G", "Ninja"] if is_new and shutil.which("ninja") else []
    device = f"-DFAULTLINE_DEVICE={os.environ.get('FAULTLINE_DEVICE', 'auto')}"
    command = ["cmake", "--preset", mode, "-B", str(folder), *generator, device, *options]
    tools.run(command, quiet=True, env=env)
    kind, architecture = (folder / "device.txt").read_text().split()
    return Build(folder, kind == "emulator", architecture)


def examples_only(mode: str) -> Build:
    """A build that needs none of the test tools."""
    options = ["-DFAULTLINE_BUILD_TESTS=OFF", "-DFAULTLINE_BUILD_BENCH=OFF"]
    return configure(mode, tools.BUILD / "demo" / mode, options)


def device() -> Build:
    """A build whose environment() can run CUDA programs."""
    with tools.exclusive("demo"):
        build = examples_only("release")
        if build.emulated:
            if not (build.folder / "emulator" / "libcudart.so").exists():
                tools.progress("There is no GPU, so building the emulator")
            build.make(["cuda_emulator"], quiet=True)
    return build
