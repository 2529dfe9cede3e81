"""Hue, saturation and value of tensors whose second dimension is RGB, from 0 to 1."""

import math

import torch
from torch import Tensor

GRAY = 0.08
"""The chroma below which a colour's hue is mostly noise."""
# Which of the ten statistics guide the hue, saturation and value branches (M_H, M_S and M_V of Eq 11).
BRANCH_MASKS = (
    (1, 1, 1, 0, 0, 0, 0, 0, 0, 0),
    (0, 0, 0, 1, 1, 0, 0, 1, 1, 1),
    (0, 0, 0, 0, 0, 1, 1, 0, 0, 1),
)


def to_hsv(rgb: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Hue in turns (0 on grey), saturation and value, each without the RGB dimension."""
    red, green, blue = rgb.unbind(1)
    value = rgb.amax(1)
    chroma = value - rgb.amin(1)
    spread = chroma.clamp(min=1e-6)
    sixths = torch.where(
        value == red,
        (green - blue) / spread,
        torch.where(value == green, 2 + (blue - red) / spread, 4 + (red - green) / spread),
    )
    turns = sixths / 6
    return turns - turns.floor(), chroma / value.clamp(min=1e-6), value


def from_hsv(hue: Tensor, saturation: Tensor, value: Tensor) -> Tensor:
    """The inverse of `to_hsv`, for a hue of any number of turns."""
    turns = torch.stack([hue + 5 / 6, hue + 3 / 6, hue + 1 / 6], 1)
    sixths = 6 * (turns - turns.floor())
    return value[:, None] * (1 - saturation[:, None] * torch.minimum(sixths, 4 - sixths).clamp(0, 1))


def mix_hsv(old: Tensor, new: Tensor, hue: float, saturation: float, value: float) -> Tensor:
    """Move each channel of `old` by its own share of the way to `new`. Hue goes the short way round.

    A grey has no hue to keep. It takes the new one, and gains saturation only as far as `hue` allows that.
    """
    (h0, s0, v0), (h1, s1, v1) = to_hsv(old), to_hsv(new)
    turn, known = h1 - h0, hue + (1 - hue) * (s0 * v0 / GRAY).clamp(max=1).square()
    change = torch.minimum(s1 - s0, known * (s1 - s0))
    return from_hsv(
        h0 + hue / known.clamp(min=1e-6) * (turn - turn.round()), s0 + saturation * change, v0 + value * (v1 - v0)
    )


def statistics(rgb: Tensor) -> Tensor:
    """The ten numbers q of Dh-Mamba's Eq 9: [batch, 3, H, W] -> [batch, 10].

    Hue is circular, and means nothing on grey, so it is averaged as a vector weighted by saturation.
    """
    hue, saturation, value = to_hsv(rgb.float().flatten(2))
    weight = saturation / saturation.sum(1, keepdim=True).clamp(min=1e-6)
    cosine, sine = ((weight * wave(2 * math.pi * hue)).sum(1) for wave in (torch.cos, torch.sin))
    chroma = saturation * value
    spreads = [moment for x in (saturation, value, chroma) for moment in (x.mean(1), x.std(1, correction=0))]
    # Chroma is S·V, so the tenth number is how far S and V vary together.
    together = chroma.mean(1) - saturation.mean(1) * value.mean(1)
    return torch.stack([cosine, sine, torch.hypot(cosine, sine), *spreads, together], 1)
