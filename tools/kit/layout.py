"""Where things are in the kit. It is a copy of the checkout, with these folders added."""

from __future__ import annotations

from pathlib import Path

NAME = "faultline-gpu-kit"
BUILDS = Path("build/gpu-kit")  # The release and checked builds, without their objects.
LIBRARIES = Path("build/lib")
PACKAGES = Path("build/packages")  # The Python packages that the tests need, unpacked.
MANIFEST = Path("build/manifest.json")
PYTHON_VERSION = "3.12"  # That of those packages.

# A program holds the absolute paths of its sources, and quotes them in reports. So the kit is built
# through this link to the checkout, and runs with the same link leading to itself.
LINK = Path("/tmp/faultline-gpu-kit-root")


class KitError(Exception):
    """A failure that one message explains."""


def point_link_at(folder: Path) -> None:
    try:
        if LINK.is_symlink():
            LINK.unlink()
        LINK.symlink_to(folder)
    except OSError as error:
        raise KitError(
            f"cannot make {LINK} a link to {folder}: {error.strerror}. Remove what is there."
        ) from None
