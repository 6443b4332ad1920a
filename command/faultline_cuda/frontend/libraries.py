"""Tells a library's headers, which are left as they are, from the user's own."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

# The folders of libraries that projects often copy into their own tree.
VENDORED = frozenset({"cub", "cute", "cutlass", "doctest", "Eigen", "glm", "pybind11", "thrust"})
# A folder that holds one of these is CUDA's, PyTorch's, tvm-ffi's, Python's or Faultline's.
LANDMARKS = (
    "cuda_runtime_api.h",
    "ATen/ATen.h",
    "tvm/ffi/c_api.h",
    "Python.h",
    "faultline/version.hpp",
    "runtime/recent_views.hpp",
)


@cache
def _is_library_folder(folder: Path) -> bool:
    return any((folder / landmark).exists() for landmark in LANDMARKS)


def is_library(header: Path, main: Path) -> bool:
    """Folders that also hold the main file are ignored: a project may itself be named cutlass."""
    shared = Path(os.path.commonpath([header, main]))
    folders = [folder for folder in header.parents if shared in folder.parents]
    return any(folder.name in VENDORED or _is_library_folder(folder) for folder in folders)
