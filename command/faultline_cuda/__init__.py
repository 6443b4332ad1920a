"""Faultline for Python: the path of its headers, its fault records, and the `faultline` command.

`get_include` and `read_faults` are the public interface. Everything else belongs to the command,
which starts in `cli`. Each subcommand is a package: `run`, `check`, `port` and `report`. The first
three share `toolchain`, which drives compilers, and `frontend`, which reads C++.

The command builds on the library, and the library never uses the command.
"""

from faultline_cuda.paths import include_folder as _include_folder
from faultline_cuda.report.records import Fault, read_faults

__all__ = ["Fault", "get_include", "read_faults"]


def get_include() -> str:
    """The folder to give a compiler, so that it finds <faultline/faultline.hpp>."""
    return str(_include_folder())
