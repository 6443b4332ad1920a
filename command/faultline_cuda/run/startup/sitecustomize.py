"""Every Python under `faultline run` imports this as it starts.

It keeps PyTorch's checked builds apart from its ordinary ones. TORCH_EXTENSIONS_DIR does most of
that, but a script can name a build folder of its own, and setup.py has another. It also loads the
library that follows PyTorch's allocator.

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
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

RUN_FOLDER = Path(os.environ.get("FAULTLINE_RUN_FOLDER", ""))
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
            loaded = load(*given.args, **given.kwargs)
            repeat_kept_events(folder)
            return loaded

    return wrapper


def post(lines: bytes) -> None:
    """As RunFolder.post. The folder is gone if this process has outlived `faultline run`."""
    with suppress(FileNotFoundError), (RUN_FOLDER / "events.jsonl").open("ab", 0) as file:
        file.write(lines)


def post_event(text: str) -> None:
    post(json.dumps({"text": text}).encode() + b"\n")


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


def follow_the_allocator() -> None:
    """PyTorch calls this as it starts CUDA, before it has allocated anything."""
    import ctypes
    import subprocess

    torch, script = sys.modules["torch"], RUN_FOLDER / "torch_library.sh"
    if not script.exists() or torch.version.cuda is None:
        return
    try:
        abi = str(int(torch._C._GLIBCXX_USE_CXX11_ABI))
        command = ["/bin/sh", script, torch.__path__[0], sys.prefix, torch.__version__, abi]
        built = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        why = os.fsdecode(built.stderr).strip() if built.returncode != 0 else ""
        if built.stdout and not why:
            library = ctypes.CDLL(os.fsdecode(built.stdout), os.RTLD_GLOBAL)
            why = "" if library.faultline_torch_follow_blocks() else "it is not PyTorch's own"
    except Exception as error:  # PyTorch would raise it from the first use of CUDA.
        why = str(error)
    if why:
        post_event(f"PyTorch's allocator gives no bounds, and only data_ptr does: {why}")


# What to do with each of these modules, once it has been imported.
HOOKS: dict[str, Callable[[Any], object]] = {
    "torch.utils.cpp_extension": redirect,
    "torch.cuda": lambda cuda: cuda._lazy_call(follow_the_allocator),
}


class HookedLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        HOOKS[self.name](module)


class HookFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, _target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in HOOKS:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None and spec.origin.endswith(".py"):
            spec.loader = HookedLoader(name, spec.origin)
        return spec


def run_the_hidden_sitecustomize() -> None:
    """Runs the user's own sitecustomize, which this file hides by coming first on the path."""
    others = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "FAULTLINE_RUN_FOLDER" in os.environ:
    sys.meta_path.insert(0, HookFinder())
run_the_hidden_sitecustomize()
