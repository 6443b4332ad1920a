"""Every Python under `faultline run` imports this as it starts.

It keeps PyTorch's checked builds apart from its ordinary ones. TORCH_EXTENSIONS_DIR does most of
that, but a script can name a build folder of its own, and setup.py has another.

That Python may not have faultline_cuda installed, so this file uses only the standard library.
"""

from __future__ import annotations

import atexit
import fcntl
import functools
import hashlib
import importlib.machinery
import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

EXTENSION_MODULE = "torch.utils.cpp_extension"
CHECKED_BUILDS = Path(os.environ.get("TORCH_EXTENSIONS_DIR", ""))


def checked_folder(ordinary: str) -> str:
    """A folder in the cache that stands in for one of the user's, for this Python."""
    key = hashlib.sha256(os.fsencode(f"{Path(ordinary).resolve()} {sys.prefix}")).hexdigest()
    folder = CHECKED_BUILDS / f"{Path(ordinary).name}-{key[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return str(folder)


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
            return load(*given.args, **given.kwargs)

    return wrapper


def post_event(text: str) -> None:
    """Sends a line to the user, in the format of RunFolder.post."""
    events = Path(os.environ["FAULTLINE_RUN_FOLDER"], "events.jsonl")
    with events.open("ab", buffering=0) as file:
        file.write(json.dumps({"text": text}).encode() + b"\n")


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
        for extension in command.extensions:
            library = Path(command.get_ext_fullpath(extension.name)).absolute()
            # At exit, so that the library is installed or packed with its real date.
            atexit.register(mark_out_of_date, library)
            post_event(
                f"the extension {extension.name} is checked, in {library.parent} and wherever it "
                "is installed, until you build it again. Do not ship or time it."
            )

    return wrapper


def redirect(module: Any) -> None:
    module.load = in_checked_folder(module.load)
    module.load_inline = in_checked_folder(module.load_inline)
    build = module.BuildExtension
    build.build_extensions = with_checked_objects(build.build_extensions)


class RedirectingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        redirect(module)


class ExtensionFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, _target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != EXTENSION_MODULE:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            spec.loader = RedirectingLoader(name, spec.origin)
        return spec


def run_the_hidden_sitecustomize() -> None:
    """Runs the user's own sitecustomize, which this file hides by coming first on the path."""
    others = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "FAULTLINE_RUN_FOLDER" in os.environ:
    sys.meta_path.insert(0, ExtensionFinder())
run_the_hidden_sitecustomize()
