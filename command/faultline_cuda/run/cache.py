"""Folders in the cache, each of which is either whole or absent."""

from __future__ import annotations

import fcntl
import shutil
from collections.abc import Callable
from pathlib import Path


def cached(folder: Path, fill: Callable[[Path], None]) -> bool:
    """Calls `fill` to make the folder unless it exists, and returns whether it existed.

    `fill` writes to a draft folder, which is renamed when it is complete, so an interrupted run
    leaves nothing half built. Another process that wants the same folder waits for the lock."""
    if folder.is_dir():
        return True
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.is_dir():
            return True
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            fill(draft)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return False
