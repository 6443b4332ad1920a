"""Loads the library that places a crash in PyTorch's operators: see native/operators/."""

from __future__ import annotations

import atexit
import ctypes
import functools
import importlib.machinery
import importlib.util
import json
import os
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .exits import publish_before_os_exit
from .run_folder import CHECKED_BUILDS, RUN_FOLDER, post_event, torch_library


def _hidden_files() -> list[str]:
    """How the name of a file starts, if its lines are not the user's own."""
    folders = [Path(__file__).parent, CHECKED_BUILDS, sysconfig.get_path("stdlib")]
    for package in ("torch", "functorch", "triton"):
        spec = importlib.util.find_spec(package)
        folders += (spec and spec.submodule_search_locations) or []
    return [*(f"{folder}/" for folder in folders), "<frozen ", "<eval_with_key>"]


def _call_after(owner: type, method: str, then: Callable[[], None]) -> None:
    original = getattr(owner, method)

    @functools.wraps(original)
    def call_both(*arguments: object, **options: object) -> object:
        result = original(*arguments, **options)
        then()
        return result

    setattr(owner, method, call_both)


def _notice_kept_graphs(graph_class: Any, leave_unmarked: Callable[[], None]) -> None:
    """A program keeps a graph in order to read or change its nodes."""
    create = graph_class.__new__

    def create_and_notice(cls: type, *arguments: object, **options: object) -> object:
        if options.get("keep_graph") or any(arguments[:1]):
            leave_unmarked()
        return create(cls, *arguments, **options)

    graph_class.__new__ = staticmethod(functools.wraps(create)(create_and_notice))


def _on_exit(library: ctypes.PyDLL) -> None:
    library.faultline_on_python_exit()
    if library.faultline_was_refused():  # It has said so.
        post_event("operators_not_logged", "")


def _start(seeks_nans: bool) -> None:
    path = Path(torch_library("operators"))
    library = ctypes.PyDLL(str(path))  # It keeps the GIL, so that threads take turns.
    kernels, hidden = path.with_name("kernels.ptx"), "\n".join(_hidden_files())
    if not library.faultline_start_log(os.fsencode(kernels), os.fsencode(hidden), seeks_nans):
        return
    post_event("operators_logged", "")
    redirect = library.faultline_redirect_new_libraries
    _call_after(importlib.machinery.ExtensionFileLoader, "create_module", redirect)
    _call_after(ctypes.CDLL, "__init__", redirect)
    graph_class = sys.modules["torch.cuda"].CUDAGraph
    _notice_kept_graphs(graph_class, library.faultline_leave_graphs_unmarked)
    atexit.register(_on_exit, library)
    publish_before_os_exit(library.faultline_publish_at_exit)


def log_the_operators() -> None:
    try:
        settings = json.loads((RUN_FOLDER / "settings.json").read_text())
        if settings["operators"] != "off":
            _start(seeks_nans=settings["operators"] == "nans")
    except Exception as error:  # PyTorch would raise it from the first use of CUDA.
        why = " ".join(str(error).split())
        text = f"a crash in PyTorch's operators will not be placed: {why}"
        post_event("operators_not_logged", "", text=text)
