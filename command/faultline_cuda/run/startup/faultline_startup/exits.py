"""Keeps a worker's report, which os._exit would lose."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import NoReturn


def publish_before_os_exit(publish: Callable[[], object]) -> None:
    """A forked worker ends through os._exit, which runs no exit handler."""
    exit_at_once = os._exit

    @functools.wraps(exit_at_once)
    def publish_and_exit(status: int) -> NoReturn:
        publish()
        exit_at_once(status)

    os._exit = publish_and_exit
