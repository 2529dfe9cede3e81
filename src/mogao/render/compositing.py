"""Laying paint on a picture."""

import numpy as np

from mogao.kernels.jit import kernel


def lay(original: np.ndarray, painted: np.ndarray, weight: float | np.ndarray) -> np.ndarray:
    """original + weight * (painted - original), exact where the weight is 0 or 1.

    `original` is [rows, width, 3|4], and its alpha passes through. `painted` is [rows, width, 3|4] on the same
    scale. `weight` is a number or [rows, width]. The result has the type of `original`, and may be `painted` itself.
    """
    if not isinstance(weight, np.ndarray) and weight == 1 and original.shape[2] == painted.shape[2] == 3:
        return painted.astype(original.dtype, copy=False)
    if painted.shape[:2] != original.shape[:2] or min(painted.shape[2], original.shape[2]) < 3:
        raise ValueError(f"cannot lay {painted.shape} on {original.shape}")
    out = np.array(original, order="C")
    paint = np.ascontiguousarray(painted).view()
    paint.flags.writeable = False  # One compiled version then serves read-only and writable arrays.
    weights = np.broadcast_to(np.asarray(weight, np.float32), out.shape[:2])
    _lay(out, paint, weights, np.float32(0 if out.dtype.kind == "f" else 0.5))
    return out


@kernel
def _lay(out: np.ndarray, painted: np.ndarray, weights: np.ndarray, rounding: np.float32) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            weight = weights[y, x]
            if weight != 0:
                for channel in range(3):
                    kept = (np.float32(1) - weight) * out[y, x, channel]
                    out[y, x, channel] = kept + weight * painted[y, x, channel] + rounding
