"""Tratteggio: fine upright strokes, which merge into the fill's colours from afar and are plain to see close up."""

import torch
from torch import Tensor

from mogao.conservation.restoration.raster import Box

_STROKES, _FINEST = 600, 3
"""A picture's longer side has this many strokes, unless they would be nearer together than so many pixels."""
_LENGTH = 9
"""Of a stroke, in periods."""
_CONTRAST, _TINT = 0.1, 0.035


def hatched(rgb: Tensor, box: Box, longer_side: int) -> Tensor:
    """`rgb` is `box` of the picture. The strokes depend only on their place, so tiles join."""
    period = max(round(longer_side / _STROKES), _FINEST)
    y, x = (torch.arange(span.start, span.stop) for span in box)
    column = x // period
    along = y[:, None] / (period * _LENGTH) + _scattered(column)
    stroke = 7919 * along.long() + column
    taper = (torch.pi * along.frac()).sin().clamp(min=0) ** 0.4
    across = torch.cos(2 * torch.pi * (x % period - period // 2) / period)
    tint = torch.stack([2 * _scattered(3 * stroke + channel) - 1 for channel in range(3)])
    strength = _CONTRAST * (0.7 + 0.6 * _scattered(stroke)) + _TINT * tint
    return rgb - strength * taper * across * (0.5 + 0.7 * rgb)


def _scattered(numbers: Tensor) -> Tensor:
    """A number from 0 to 1 for each integer, which looks random."""
    return (43758.5453 * (12.9898 * numbers.double()).sin()).remainder(1).float()
