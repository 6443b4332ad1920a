"""./dev test: builds what the chosen tests need, and runs them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from tools.dev import builds, system, toolchain

# The tool groups of the slow tests, and what those tests are.
SLOW_GROUPS = (
    "command",
    "torch",
    "torch_cpu",
    "torch_oldest",
    "dlpack_oldest",
    "dlpack_too_old",
    "nvcc12",
    "nvcc13",
    "clang",
)
SLOW_TESTS = (
    "the PyTorch adapter, and the extension with its kernels",
    "the oldest PyTorch and DLPack, and the error for older ones",
    "`faultline run` on PyTorch extensions, and the Python package from a wheel and from git",
    "other compilers and flags, NVRTC, and each header alone",
    "every faulting test on the PTX of each other target",
    "the host side under ThreadSanitizer, AddressSanitizer and UBSan",
    "libraries built with the released headers, in one process with new ones",
    "the benchmark programs",
    "kernels built by add_subdirectory, FetchContent, the CPack archive and plain -I",
)


def install_tools(*, everything: bool) -> None:
    toolchain.nvcc()
    if everything:
        for group in SLOW_GROUPS:
            toolchain.require(group)
    if toolchain.install("test") is None or toolchain.install("dlpack") is None:
        if os.environ.get("CI"):
            raise system.DevError("CI must run every test, which takes a conda client")
        system.progress("There is no conda client. Tests whose tools are missing show as Disabled.")


def choose(names: Sequence[str], available: dict[str, list[str]]) -> dict[str, list[str]]:
    """The named tests that each mode has. Some tests belong to one mode alone."""
    known = sorted({name for tests in available.values() for name in tests})
    unknown = [name for name in names if name not in known]
    if unknown:
        raise system.DevError(
            f"there is no test {unknown[0]} in {' or '.join(available)} mode. "
            f"The slow ones need --all. These are here: {', '.join(known)}."
        )
    return {mode: [name for name in names if name in tests] for mode, tests in available.items()}


def test(
    names: Sequence[str], modes: Sequence[str], ctest_arguments: Sequence[str], *, everything: bool
) -> int:
    install_tools(everything=everything)
    options = [f"-DFAULTLINE_TEST_ALL={'ON' if everything else 'OFF'}"]
    needed = dict.fromkeys(["release", *modes])
    configured = {mode: builds.configure(mode, system.BUILD / mode, options) for mode in needed}
    chosen = choose(names, {mode: configured[mode].tests() for mode in modes})

    for mode, tests in chosen.items():
        if names and not tests:
            continue
        system.progress(f"\n=== {mode} ===")
        # A whole run also builds the programs that no test starts, such as the quickstart.
        configured[mode].make([f"for_{name}" for name in tests] or ["all", "cuda_emulator"])
        only = ["--tests-regex", f"^({'|'.join(map(re.escape, tests))})$"] if tests else []
        parallel = ["--parallel", str(system.JOBS)]
        system.run(["ctest", "--preset", mode, *parallel, *only, *ctest_arguments])

    emulated = configured["release"].emulated
    print(f"\nDevice code ran on {'the emulator, not on a GPU' if emulated else 'a GPU'}.")
    if not everything and not names:
        print("Left out, for ./dev test --all:", *SLOW_TESTS, sep="\n  ")
    return 0
