"""./dev lint: formatting, linters and the type checker."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts import builds, tools

FOLDERS = ("include", "examples", "bench", "tests")
PROGRAMS = ("clang-format", "clang-tidy", "ruff", "mypy", "shellcheck")
# ATen's headers need C++20, but the library must stay C++17.
CPP20_ADVICE = (
    "modernize-concat-nested-namespaces",
    "modernize-use-designated-initializers",
    "modernize-use-integer-sign-comparison",
    "modernize-use-ranges",
    "readability-redundant-typename",
)
EXTENSION = Path("examples/torch_extension")


def sources(*suffixes: str) -> list[Path]:
    files = (file for folder in FOLDERS for file in (tools.ROOT / folder).rglob("*"))
    return sorted(file.relative_to(tools.ROOT) for file in files if file.suffix in suffixes)


def is_chosen(file: Path, only: Sequence[Path]) -> bool:
    return not only or any(tools.ROOT.joinpath(file).is_relative_to(path) for path in only)


def library_flags(file: Path) -> list[str]:
    """For the other libraries that a file needs, which are installed only if one does."""
    text = (tools.ROOT / file).read_text()
    flags = []
    if "<benchmark/benchmark.h>" in text:
        flags += [f"-isystem{tools.require('bench') / 'include'}"]
    if "<faultline/interop/dlpack.hpp>" in text:
        flags += [f"-isystem{tools.require('dlpack') / 'include'}"]
    if "<faultline/interop/torch.hpp>" in text:
        headers = next(tools.require("torch").glob("lib/python*/site-packages/torch/include"))
        flags += [f"-isystem{headers}", *(["-std=c++20"] if file.suffix == ".cpp" else [])]
    return flags


def tidy_command(file: Path, flags: Sequence[str]) -> list[str | Path]:
    """clang cannot read nvcc's command lines, so this spells out its own."""
    cuda = tools.nvcc().resolve().parent.parent
    system = [cuda / "include", cuda / "include/cccl", tools.BUILD / "tools/test/include"]
    flags = [*library_flags(file), *flags]
    command: list[str | Path] = ["clang-tidy", "--quiet", file]
    if "-std=c++20" in flags:
        command.append("--checks=" + ",".join(f"-{check}" for check in CPP20_ADVICE))
    command += [f"--header-filter=^({tools.ROOT}/)?({'|'.join(FOLDERS)})/", "--", "-std=c++17"]
    command += [f"-I{folder}" for folder in (*FOLDERS, "tests/emulator")]
    command += [f"-isystem{folder}" for folder in system]
    command += ["-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS", '-DCUDA_EMULATOR_REAL_RUNTIME=""', *flags]
    if file.suffix == ".cu":
        command += ["-xcuda", f"--cuda-path={cuda}", "-nocudalib", "-Wno-unknown-cuda-version"]
        command += ["--cuda-gpu-arch=sm_90", "-Xclang", "-target-sdk-version=12.0"]
        command += [] if "--cuda-device-only" in flags else ["--cuda-host-only"]
    return command


def tidy_commands(only: Sequence[Path]) -> list[list[str | Path]]:
    jobs = [(file, ["-DFAULTLINE_CHECKED=1"]) for file in sources(".cpp", ".cu")]
    # The library's other branches: release, and the device's side.
    quickstart = Path("examples/quickstart/quickstart.cu")
    jobs += [(quickstart, []), (quickstart, ["-DFAULTLINE_CHECKED=1", "--cuda-device-only"])]
    return [tidy_command(file, flags) for file, flags in jobs if is_chosen(file, only)]


def passes(command: Sequence[str | Path]) -> bool:
    result = subprocess.run(command, cwd=tools.ROOT, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def lint(only: Sequence[Path], *, fix: bool) -> int:
    """`only` limits the slow parts, clang-tidy and all that needs PyTorch, to some paths."""
    only = [path.resolve() for path in only]
    tools.nvcc()
    tools.install("test")  # For doctest's header.
    prefix = tools.install("lint")
    if prefix:
        tools.put_on_path(prefix / "bin")
    missing = [program for program in PROGRAMS if not shutil.which(program)]
    if missing:
        raise tools.DevError(f"install {', '.join(missing)}, or a conda client such as micromamba")

    native = sources(".hpp", ".cpp", ".cuh", ".cu")
    typed = [file for file in sources(".py") if file.parts[0] == "bench"]
    checks: list[Sequence[str | Path]] = [
        ["clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *native],
        ["ruff", "format", *([] if fix else ["--diff"])],
        ["ruff", "check", *(["--fix"] if fix else [])],
        ["mypy", "dev", "scripts", *typed],
        ["shellcheck", ".ci/run", *sources(".sh")],
    ]
    extension = [EXTENSION / "setup.py", EXTENSION / "wkv_torch/__init__.py"]
    if any(is_chosen(file, only) for file in extension):
        python = tools.require("torch") / "bin/python"
        checks.append(["mypy", "--python-executable", python, *extension])
    results = [passes(command) for command in checks]
    tidy = tidy_commands(only)
    tools.progress(f"Running clang-tidy {len(tidy)} times")
    with ThreadPoolExecutor(int(builds.JOBS)) as pool:
        results += pool.map(passes, tidy)
    print("Lint is clean." if all(results) else f"{results.count(False)} lint checks failed.")
    return 0 if all(results) else 1
