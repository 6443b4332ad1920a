"""The `faultline` command's arguments."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from faultline_cuda import get_include
from faultline_cuda.errors import CommandError
from faultline_cuda.paths import version


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="faultline", description="Names the array, index and line behind a CUDA crash."
    )
    parser.add_argument("--version", action="version", version=f"faultline {version()}")
    commands = parser.add_subparsers(dest="subcommand", required=True, metavar="SUBCOMMAND")

    about = "run a command, with checks in the CUDA code that it builds and the Triton that it runs"
    usage = "%(prog)s [OPTION]... [--] COMMAND..."
    running = commands.add_parser("run", help=about, description=about, usage=usage)
    running.add_argument(
        "--keep-going",
        action="store_true",
        help="record each faulting line once and carry on: a bad write is dropped, a bad read is 0",
    )
    running.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="PATTERN",
        help="leave a file, a file:line or a kernel unchecked; it may have wildcards, and repeat",
    )
    running.add_argument(
        "--strict",
        action="store_true",
        help="fail if a file was built unchecked, or a kernel ran with unchecked global accesses",
    )
    operators = running.add_mutually_exclusive_group()
    operators.add_argument(
        "--nans",
        action="store_const",
        const="nans",
        default="on",
        dest="operators",
        help="also name the PyTorch operator that makes the first NaN from finite inputs",
    )
    operators.add_argument(
        "--no-operators",
        action="store_const",
        const="off",
        dest="operators",
        help="do not log PyTorch's operators, which is what places a crash in one",
    )
    running.add_argument(
        "--offsets",
        action="store_true",
        help="also check the 32-bit products and sums that form an offset",
    )
    running.add_argument(
        "--bounds",
        choices=("reach", "storage"),
        help="bound a tensor by its shape and strides (the default), or by all its storage",
    )
    running.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND")

    about = "list each access that a checked build of these files would not check in full"
    usage = "%(prog)s FILE... [--json] [-- NVCC FLAGS]"
    checking = commands.add_parser("check", help=about, description=about, usage=usage)
    checking.add_argument("files", nargs="+", metavar="FILE", help="a CUDA source or header")
    checking.add_argument("--json", action="store_true", help="print JSON")

    about = "print a patch that ports these files to Faultline's types"
    usage = "%(prog)s FILE... [--write] [-- NVCC FLAGS]"
    porting = commands.add_parser("port", help=about, description=about, usage=usage)
    porting.add_argument("files", nargs="+", metavar="FILE", help="a CUDA source or header")
    porting.add_argument("--write", action="store_true", help="apply the patch")

    about = "show each distinct fault in a job's record files"
    reporting = commands.add_parser("report", help=about, description=about)
    reporting.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder of them")
    reporting.add_argument("--json", action="store_true", help="print JSON")

    commands.add_parser("include", help="print the folder that holds the headers")
    return parser


def _dispatch(given: argparse.Namespace, flags: Sequence[str]) -> int:
    """Only the chosen subcommand is imported, since the C++ parser is slow to load."""
    match given.subcommand:
        case "include":
            print(get_include())
            return 0
        case "report":
            from faultline_cuda.report.command import report

            return report(given.paths, given.json)
        case "check":
            from faultline_cuda.check.command import check

            return check(given.files, flags, given.json)
        case "port":
            from faultline_cuda.port.command import port

            return port(given.files, flags, given.write)
    from faultline_cuda.run.command import run
    from faultline_cuda.run.folder import Checks

    command = given.command[1:] if given.command[:1] == ["--"] else given.command
    checks = Checks(given.offsets, given.keep_going, given.ignore)
    return run(
        command, checks, bounds=given.bounds, is_strict=given.strict, operators=given.operators
    )


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    takes_flags = words[:1] in (["check"], ["port"]) and "--" in words
    end = words.index("--") if takes_flags else len(words)
    try:
        return _dispatch(_parser().parse_args(words[:end]), words[end + 1 :])
    except CommandError as error:
        print(f"faultline: {error}", file=sys.stderr)
        return 2
