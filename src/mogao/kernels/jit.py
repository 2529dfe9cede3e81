"""The one way in which Mogao compiles a function with Numba."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache

from mogao.kernels.fingerprint import source_fingerprint


class _Announcer(event.Listener):
    """Says why the first run pauses. Code that is read from the disk cache does not come here."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("mogao."):
            logging.getLogger("mogao").info("compiling for this CPU, which takes a few seconds the first time")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


class _Cache(FunctionCache):
    """Numba's own cache watches only the function's file, though it compiles in whatever that file imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        index = self._cache_file
        index._source_stamp = index._source_stamp, source_fingerprint(function.__module__)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, release the GIL while running, and keep the machine code on disk.

    A kernel is compiled again after a change to its module, or to any module of the package that this imports.
    """
    compiled: Any = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled._cache = _Cache(function)
    return compiled
