"""The one way in which Mogao compiles a function with Numba."""

import logging
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core import event


class _Announcer(event.Listener):
    """Says why the first run pauses. Code that is read from the disk cache does not come here."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("mogao."):
            logging.getLogger("mogao").info("compiling for this CPU, which takes a few seconds the first time")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, release the GIL while running, and keep the machine code on disk.

    The disk cache follows the function's own file only: after editing `simd.py`, delete the `*.nbi` files.
    """
    try:
        return njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # Numba found no folder that it may write to
        return njit(nogil=True, error_model="numpy")(function)
