"""Every Python under `faultline run` imports this as it starts."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path


def run_the_hidden_sitecustomize() -> None:
    """Runs the user's own sitecustomize, which this file hides by coming first on the path."""
    others = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "FAULTLINE_RUN_FOLDER" in os.environ:
    from faultline_startup.imports import HookFinder

    sys.meta_path.insert(0, HookFinder())
run_the_hidden_sitecustomize()
