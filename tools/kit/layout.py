"""Where things are in the kit. It is a copy of the checkout, with these folders added."""

from __future__ import annotations

import shutil
from pathlib import Path

NAME = "faultline-gpu-kit"
BUILDS = Path("build/gpu-kit")  # The release and checked builds, without their objects.
LIBRARIES = Path("build/lib")
PACKAGES = Path("build/packages")  # The Python packages that the tests need, unpacked.
MANIFEST = Path("build/manifest.json")
PYTHON_VERSION = "3.12"  # That of those packages.

# A program holds the absolute paths of its sources, and quotes them in reports. So this path is a
# link to the checkout while the kit is built, and a copy of the kit while it runs.
FIXED_ROOT = Path("/tmp/faultline-gpu-kit-root")


class KitError(Exception):
    """A failure that one message explains."""


def clear_fixed_root() -> None:
    """Removes only what an earlier build or run has put there."""
    if FIXED_ROOT.is_symlink():
        FIXED_ROOT.unlink()
    elif (FIXED_ROOT / MANIFEST).exists():
        shutil.rmtree(FIXED_ROOT)
    elif FIXED_ROOT.exists():
        raise KitError(f"the kit needs the path {FIXED_ROOT}. Remove what is there.")


def link_to_checkout(checkout: Path) -> None:
    clear_fixed_root()
    FIXED_ROOT.symlink_to(checkout)


def copy_kit(kit: Path) -> None:
    """Not a link, since tests compare a program's paths with their own resolved ones."""
    if kit != FIXED_ROOT:
        clear_fixed_root()
        shutil.copytree(kit, FIXED_ROOT)
