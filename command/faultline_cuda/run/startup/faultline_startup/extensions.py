"""Keeps the checked builds of PyTorch's extensions apart from the ordinary ones.

TORCH_EXTENSIONS_DIR does most of that, but a script can name a build folder of its own, and
setup.py has another.
"""

from __future__ import annotations

import atexit
import fcntl
import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .run_folder import checked_folder, post, say


def in_checked_folder(load: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(load)
    def wrapper(*arguments: object, **options: object) -> object:
        given = inspect.signature(load).bind(*arguments, **options)
        ordinary = given.arguments.get("build_directory") or given.arguments["name"]
        folder = given.arguments["build_directory"] = checked_folder(ordinary)
        with Path(folder, "faultline.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Some releases of PyTorch wait for ever on the file that a killed build leaves.
            Path(folder, "lock").unlink(missing_ok=True)
            loaded = load(*given.args, **given.kwargs)
            repeat_kept_events(folder)
            return loaded

    return wrapper


def repeat_kept_events(folder: str) -> None:
    """Says which files an earlier run has built unchecked, and this one has not built again."""
    post(b"".join(file.read_bytes() for file in Path(folder).rglob("*.o.events")))


def mark_out_of_date(library: Path) -> None:
    """Backdates a checked library, so that the next ordinary build replaces it."""
    if library.exists():
        os.utime(library, (0, 0))


def with_checked_objects(build: Callable[[Any], None]) -> Callable[[Any], None]:
    @functools.wraps(build)
    def wrapper(command: Any) -> None:
        command.build_temp = checked_folder(command.build_temp)
        command.force = True  # setuptools would take an ordinary library for an up-to-date one.
        build(command)
        repeat_kept_events(command.build_temp)
        for extension in command.extensions:
            library = Path(command.get_ext_fullpath(extension.name)).absolute()
            # At exit, so that the library is installed or packed with its real date.
            atexit.register(mark_out_of_date, library)
            say(
                f"the extension {extension.name} is checked, in {library.parent} and wherever it "
                "is installed, until you build it again. Do not ship or time it."
            )

    return wrapper


def redirect(module: Any) -> None:
    module.load = in_checked_folder(module.load)
    module.load_inline = in_checked_folder(module.load_inline)
    build = module.BuildExtension
    build.build_extensions = with_checked_objects(build.build_extensions)
