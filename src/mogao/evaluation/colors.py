"""Colour measurements: the histograms of Dh-Mamba's Figure 4, and the branch sensitivity of its Figure 6."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from mogao.color.hsv import to_hsv
from mogao.color.spaces import unit

CHANNELS = ("hue", "saturation", "value")
BINS = 32
_LEAST_CHROMA = 0.02  # the chroma below which a pixel has no hue to speak of

Switches = tuple[float, float, float]


def hsv_counts(pixels: np.ndarray) -> np.ndarray:
    """[H, W, 3] -> [3, BINS]. Grey pixels have no hue."""
    (hue, saturation, value), colored = _hsv(pixels)
    return np.stack([np.histogram(x, BINS, (0, 1))[0] for x in (hue[colored], saturation, value)])


def responses(paint: Callable[[Switches], np.ndarray]) -> np.ndarray:
    """[branch, channel]: how far pixels move, on average, when that branch alone is switched on.

    Hue moves the short way round, in turns, and only between two colours that both have one.
    """
    off, colored = _hsv(paint((0, 0, 0)))
    rows = []
    for switches in ((1, 0, 0), (0, 1, 0), (0, 0, 1)):
        on, still_colored = _hsv(paint(switches))
        change = on - off
        change[0] = (change[0] - change[0].round()) * (colored & still_colored)
        rows.append(change.abs().mean(1))
    return torch.stack(rows).double().numpy()


def shares(rows: np.ndarray) -> np.ndarray:
    """Each row over its sum. A row of zeros stays so."""
    return rows / rows.sum(1, keepdims=True).clip(1e-12)


def _hsv(pixels: np.ndarray) -> tuple[Tensor, Tensor]:
    hsv = torch.stack(to_hsv(torch.tensor(unit(pixels)).reshape(-1, 3).clamp(0, 1)))
    return hsv, hsv[1] * hsv[2] > _LEAST_CHROMA
