"""Faultline's headers and its fault records, for Python. The command is in cli.py."""

from faultline_cuda.paths import include_folder as _include_folder
from faultline_cuda.report.records import Fault, read_faults

__all__ = ["Fault", "get_include", "read_faults"]


def get_include() -> str:
    """The folder to give a compiler, so that it finds <faultline/faultline.hpp>."""
    return str(_include_folder())
