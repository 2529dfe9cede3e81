"""The one way in which Mogao compiles a function with Numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, release the GIL while running, and keep the machine code on disk.

    The disk cache follows the function's own file only: after editing `simd.py`, delete the `*.nbi` files.
    """
    try:
        return njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # Numba found no folder that it may write to
        return njit(nogil=True, error_model="numpy")(function)
