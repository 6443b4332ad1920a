"""Loads native/triton/library.cpp, which has the runtime."""

from __future__ import annotations

import ctypes
import functools
import os

from .exits import publish_before_os_exit
from .run_folder import run_script, string_abi_of_torch

TEXT, ADDRESS = ctypes.c_char_p, ctypes.c_void_p


class Runtime:
    def __init__(self, path: str) -> None:
        # Only adding a kernel can wait for the GPU, so only that gives up the GIL.
        self._add_kernel = ctypes.CDLL(path).faultline_add_kernel
        self._add_kernel.argtypes, self._add_kernel.restype = [ADDRESS, *[TEXT] * 5], None
        self._library = ctypes.PyDLL(path)
        self._library.faultline_keep_text.restype = ADDRESS
        self.exchange_launch = self._library.faultline_exchange_launch
        self.exchange_launch.argtypes, self.exchange_launch.restype = [ADDRESS], ADDRESS
        publish_before_os_exit(self._library.faultline_publish_at_exit)

    def add_kernel(
        self, function: int, name: str, configuration: str, parameters: str, folder: str
    ) -> None:
        texts = map(os.fsencode, (name, configuration, parameters, folder))
        self._add_kernel(function, *texts, None)

    def add_unchecked_kernel(self, function: int, name: str, why: str) -> None:
        self._add_kernel(function, os.fsencode(name), b"", b"", None, os.fsencode(why))

    def kept(self, text: str) -> int:
        """The address of a copy that is never freed."""
        return int(self._library.faultline_keep_text(os.fsencode(text)))


@functools.lru_cache(maxsize=None)
def load_runtime() -> Runtime | str:
    """Returns the reason if it cannot be loaded."""
    try:
        return Runtime(run_script("triton.sh", "library", string_abi_of_torch()))
    except Exception as error:
        return str(error)
