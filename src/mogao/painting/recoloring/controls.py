"""Hue, saturation and value, applied to the nodes of a table."""

import numpy as np

from mogao.painting.settings import Controls


def modulate(before: np.ndarray, after: np.ndarray, controls: Controls) -> np.ndarray:
    """RGB [..., 3] from 0 to 1: each channel of HSV goes its own share of the way from `before` to `after`."""
    shares = np.array([controls.hue, controls.saturation, controls.value])
    if (shares == 1).all():
        return after
    start, end = _to_hsv(before), _to_hsv(after.clip(0, 1))
    start[..., 0] = np.where(start[..., 1] > 0, start[..., 0], end[..., 0])  # Grey has no hue to keep.
    way = end - start
    way[..., 0] = (way[..., 0] + 3) % 6 - 3
    hue, saturation, value = np.split(start + shares * way, 3, axis=-1)
    sector = (hue + np.array([5, 3, 1])) % 6
    return value * (1 - saturation * np.minimum(sector, 4 - sector).clip(0, 1))


def _to_hsv(rgb: np.ndarray) -> np.ndarray:
    """Hue runs from 0 to 6."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    value, chroma = rgb.max(axis=-1), np.ptp(rgb, axis=-1)
    turn = np.choose(rgb.argmax(axis=-1), [green - blue, blue - red + 2 * chroma, red - green + 4 * chroma])
    return np.stack([turn / np.maximum(chroma, 1e-12), chroma / np.maximum(value, 1e-12), value], axis=-1)
