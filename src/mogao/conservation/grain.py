"""Applying a table to the paint and not to the scan's noise, which is taken off first and then put back."""

import numpy as np
from numpy.typing import ArrayLike

from mogao.color.lut import look_up
from mogao.kernels.jit import kernel
from mogao.media import vips

RADIUS = 3  # pixels
# Neighbours that differ by this much, from 0 to 1, are not averaged. Lines show in luma, and most noise in chroma.
_LUMA_EDGE, _CHROMA_EDGE = 0.16, 0.3
_COLOR_NOISE, _FULL_CHANGE = 0.4, 0.2  # the share of the colour noise that is put back where a channel moves this far
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def look_up_paint(table: np.ndarray, pixels: np.ndarray, where: ArrayLike, lost: ArrayLike) -> np.ndarray:
    """Like `look_up`, for the pixels of [h, w, 3|4] at which `where` is above 0.

    The detail that smoothing takes off goes back in its place and no stronger, so no line moves and no noise grows.
    """
    chosen, white = np.broadcast_to(np.asarray(where) > 0, pixels.shape[:2]), vips.full_scale(pixels.dtype)
    paint = smoothed(pixels, chosen, lost)
    new, detail = look_up(table, paint), pixels[chosen, :3].astype(np.float32) / white - paint
    change = np.minimum(np.abs(new - paint).max(axis=1, keepdims=True) / _FULL_CHANGE, 1)
    new += detail - (1 - _COLOR_NOISE) * change * (detail - (detail * _LUMA).sum(axis=1, keepdims=True))
    out = np.array(pixels)
    out[chosen, :3] = new.clip(0, 1) * white + (0.5 if white > 1 else 0)
    return out


def smoothed(pixels: np.ndarray, chosen: np.ndarray, lost: ArrayLike) -> np.ndarray:
    """float32 [n, 3] from 0 to 1: the `chosen` pixels after a bilateral filter that ignores lost and hidden ones."""
    scaled = pixels.astype(np.float32, order="C")
    scaled /= vips.full_scale(pixels.dtype)
    counts = np.ones(pixels.shape[:2], np.float32) - np.asarray(lost, np.float32)
    if pixels.shape[2] == 4:
        counts *= scaled[..., 3].clip(0, 1)
    return _bilateral(scaled, counts, np.flatnonzero(chosen))


@kernel
def _bilateral(pixels: np.ndarray, counts: np.ndarray, places: np.ndarray) -> np.ndarray:
    height, width = counts.shape
    out = np.empty((len(places), 3), np.float32)
    for i, place in enumerate(places):
        y, x = divmod(place, width)
        red, green, blue, total = 0.0, 0.0, 0.0, 1e-6
        for v in range(max(y - RADIUS, 0), min(y + RADIUS + 1, height)):
            for u in range(max(x - RADIUS, 0), min(x + RADIUS + 1, width)):
                r = pixels[v, u, 0] - pixels[y, x, 0]
                g = pixels[v, u, 1] - pixels[y, x, 1]
                b = pixels[v, u, 2] - pixels[y, x, 2]
                luma = _LUMA[0] * r + _LUMA[1] * g + _LUMA[2] * b
                apart = luma**2 * _LUMA_EDGE**-2 + ((r - luma) ** 2 + (b - luma) ** 2) * _CHROMA_EDGE**-2
                weight = counts[v, u] * max(1 - apart, 0) ** 2
                red, green, blue, total = red + weight * r, green + weight * g, blue + weight * b, total + weight
        for c, step in enumerate((red, green, blue)):
            out[i, c] = pixels[y, x, c] + step / total
    return out
