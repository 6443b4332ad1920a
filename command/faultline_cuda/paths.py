"""Where the package's own files are, and where it keeps what it builds."""

from __future__ import annotations

import hashlib
import os
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel has the command's C++ inside the package. A checkout has it beside the package.
NATIVE = PACKAGE / "native" if (PACKAGE / "native").is_dir() else PACKAGE.parent / "native"


def include_folder() -> Path:
    """A wheel has the headers inside the package. A checkout has them at its root."""
    installed = PACKAGE / "include"
    return installed if installed.is_dir() else PACKAGE.parents[1] / "include"


def version() -> str:
    header = (include_folder() / "faultline/version.hpp").read_text()
    return ".".join(re.findall(r"#define FAULTLINE_VERSION_[A-Z]+ (\d+)", header))


def cache_folder() -> Path:
    chosen = os.environ.get("FAULTLINE_CACHE_DIR")
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "faultline"
    return Path(chosen).absolute() if chosen else default


def shown(path: str | Path) -> str:
    """A path for a message: relative if it is under the working directory."""
    relative = os.path.relpath(path)
    return str(path) if relative.startswith("..") else relative


def digest(*parts: str | bytes) -> str:
    """A short hash. Each part's length is hashed too, so ("ab", "c") differs from ("a", "bc")."""
    hashed = hashlib.sha256()
    for part in map(os.fsencode, parts):
        hashed.update(b"%d:" % len(part) + part)
    return hashed.hexdigest()[:24]


def digest_of_folders(*folders: Path) -> str:
    files = {file for folder in folders for file in folder.rglob("*.*") if "pyc" not in file.suffix}
    return digest(*(file.read_bytes() for file in sorted(files)))


@cache
def fingerprint() -> str:
    """A hash of the command's own files and the library's headers, for the cache's keys."""
    return digest_of_folders(PACKAGE, NATIVE, include_folder() / "faultline")
