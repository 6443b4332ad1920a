"""The command line of ./dev."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts import bench, builds, demo, kit, lint, tools

ARCHITECTURE_FLAGS = ("-arch", "--gpu-architecture", "-gencode", "--generate-code")

# The tool groups of the slow tests, and what those tests are.
SLOW_GROUPS = ("torch", "nvcc12", "nvcc13", "clang")
SLOW_TESTS = (
    "the PyTorch adapter and extension",
    "other compilers and flags, NVRTC, and each header alone",
    "the host side under ThreadSanitizer, AddressSanitizer and UBSan",
    "the benchmark programs",
    "kernels built by add_subdirectory, FetchContent, the CPack archive and plain -I",
)


def test(ctest_arguments: list[str], *, everything: bool) -> int:
    tools.nvcc()
    if everything:
        for group in SLOW_GROUPS:
            tools.require(group)
    if tools.install("test") is None or tools.install("dlpack") is None:
        if os.environ.get("CI"):
            raise tools.DevError("CI must run every test, which takes a conda client")
        tools.progress("There is no conda client. Tests whose tools are missing show as Disabled.")
    for mode in builds.MODES:
        tools.progress(f"\n=== {mode} ===")
        option = f"-DFAULTLINE_TEST_ALL={'ON' if everything else 'OFF'}"
        build = builds.configure(mode, tools.BUILD / mode, [option])
        build.make()
        tools.run(["ctest", "--preset", mode, "--parallel", builds.JOBS, *ctest_arguments])
    print(f"\nDevice code ran on {'the emulator, not on a GPU' if build.emulated else 'a GPU'}.")
    if not everything:
        print("Left out, for ./dev test --all:", *SLOW_TESTS, sep="\n  ")
    return 0


def run(file: Path, rest: list[str]) -> int:
    if not file.is_file():
        raise tools.DevError(f"there is no file {file}")
    split = rest.index("--") if "--" in rest else len(rest)
    flags, arguments = rest[:split], rest[split + 1 :]

    device = builds.device()
    command = [str(tools.nvcc()), f"-I{tools.ROOT / 'include'}", str(file), *flags]
    if not any(flag.startswith(("-std", "--std")) for flag in flags):
        command.append("-std=c++17")
    if not any(flag.startswith(ARCHITECTURE_FLAGS) for flag in flags):
        command.append(f"-arch=sm_{device.architecture}")
    if device.emulated:
        command += ["-cudart=shared", "-no-compress"]

    with tempfile.TemporaryDirectory(dir=tools.BUILD) as folder:
        program = Path(folder) / file.stem
        status = subprocess.call([*command, "-o", program], stdout=sys.stderr)
        if status == 0:
            status = subprocess.call([program, *arguments], env=device.environment())
    return status if status >= 0 else 128 - status  # A signal, as a shell reports it.


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="./dev",
        description="Device code runs on a GPU if there is one, and on the emulator otherwise. "
        "Set FAULTLINE_DEVICE to gpu or emulator to choose.",
    )
    commands = top.add_subparsers(dest="command", required=True)
    command = commands.add_parser("demo", help="show a real bug, its report and its fix")
    command.add_argument("name", nargs="?", choices=list(demo.stories()))
    command = commands.add_parser(
        "test",
        help="build both modes and run the tests; other flags go to ctest",
        allow_abbrev=False,
    )
    command.add_argument(
        "--all", action="store_true", help="also install PyTorch and other compilers, and test them"
    )
    command = commands.add_parser("lint", help="check formatting, and run the linters")
    command.add_argument(
        "only", nargs="*", type=Path, help="run the slow checks on these paths alone"
    )
    command.add_argument("--fix", action="store_true", help="format the files first")
    command = commands.add_parser("bench", help="measure what each mode costs")
    command.add_argument("--only", nargs="+", choices=bench.PARTS, help="keep the other results")
    command.add_argument("--docs", action="store_true", help="rewrite docs/performance.md's tables")
    command = commands.add_parser("gpu-kit", help="pack the tests and benchmarks for a GPU machine")
    command.add_argument("--architecture", default="75", help="of the PTX (default: %(default)s)")
    command = commands.add_parser(
        "run",
        help="build one file against the headers, and run it",
        usage="./dev run FILE.cu [nvcc flags] [-- program arguments]",
    )
    command.add_argument("file", type=Path, help="checked if given -DFAULTLINE_CHECKED=1")
    return top


def dispatch(words: list[str]) -> int:
    if words[:1] == ["run"]:  # argparse would take some of nvcc's flags for its own.
        return run(parser().parse_args(words[:2]).file, words[2:])
    if words[:1] == ["test"]:
        arguments, for_ctest = parser().parse_known_args(words)
        return test(for_ctest, everything=arguments.all)
    arguments = parser().parse_args(words)
    if arguments.command == "demo":
        return demo.demo(arguments.name)
    if arguments.command == "bench":
        return bench.bench(arguments.only or [], docs=arguments.docs)
    if arguments.command == "gpu-kit":
        return kit.gpu_kit(arguments.architecture)
    return lint.lint(arguments.only, fix=arguments.fix)


def main() -> int:
    try:
        return dispatch(sys.argv[1:])
    except tools.DevError as error:
        print(f"dev: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
