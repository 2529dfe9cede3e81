"""`contours.draw_contours` in two passes over rows, whose loops the compiler vectorises."""

import numpy as np
import torch
from numpy import float32 as f32
from torch import Tensor

from mogao.color.filters import gaussian
from mogao.kernels.jit import kernel
from mogao.kernels.threads import parallel
from mogao.render.contours import CONTOURS, LOGITS

_TAPS = tuple(gaussian(CONTOURS.smoothing, torch.float32, torch.device("cpu")).numpy())
_RADIUS = len(_TAPS) // 2


def draw_contours(planes: Tensor, photo: Tensor, half_width: Tensor, person: Tensor) -> Tensor:
    drawn, photos, people = (x.permute(0, 2, 3, 1).float().contiguous().numpy() for x in (planes, photo, person))
    widths, out = half_width.float().contiguous().numpy(), np.empty_like(drawn)
    across = np.empty(drawn.shape[1:3], f32)
    for i in range(len(out)):
        parallel(_smooth_rows, len(across), drawn[i], across)
        parallel(_draw_rows, len(across), drawn[i], photos[i], across, widths[i, 0, ..., None], people[i], out[i])
    margin = CONTOURS.margin
    for ink in out[..., 3], out[..., 3].swapaxes(1, 2):
        ink[:, :margin], ink[:, -margin:] = ink[:, margin, None], ink[:, -margin - 1, None]
    return torch.from_numpy(out).permute(0, 3, 1, 2)


@kernel
def _smooth_rows(first: int, last: int, planes: np.ndarray, across: np.ndarray) -> None:
    width = across.shape[1]
    padded = np.empty(width + 2 * _RADIUS, f32)
    inside = padded[_RADIUS:]
    for y in range(first, last):
        row, out = planes[y].ravel(), across[y]
        for x in range(width):
            inside[x] = f32(LOGITS[0]) * row[4 * x + 3] + f32(LOGITS[1])
        padded[:_RADIUS], inside[width:] = inside[0], inside[width - 1]
        for x in range(width):
            total = f32(0)
            for k in range(len(_TAPS)):
                total += _TAPS[k] * padded[x + k]
            out[x] = total


@kernel
def _ridge_row(across: np.ndarray, y: int, padded: np.ndarray) -> None:
    """With the border repeated once."""
    out, y = padded[1:-1], min(max(y, 0), len(across) - 1)
    out[:] = 0
    for k in range(len(_TAPS)):
        row, tap = across[min(max(y + k - _RADIUS, 0), len(across) - 1)], _TAPS[k]
        for x in range(len(out)):
            out[x] += tap * row[x]
    padded[0], padded[-1] = out[0], out[-1]


@kernel
def _widened(coarse: np.ndarray, channel: int, width: int) -> np.ndarray:
    """One channel, with its rows enlarged."""
    out, step = np.empty((len(coarse), width), f32), f32(coarse.shape[1] / width)
    for x in range(width):
        place = max((f32(x) + f32(0.5)) * step - f32(0.5), f32(0))
        left = int(place)
        right, share = min(left + 1, coarse.shape[1] - 1), place - f32(left)
        for y in range(len(coarse)):
            out[y, x] = coarse[y, left, channel] + share * (coarse[y, right, channel] - coarse[y, left, channel])
    return out


@kernel
def _enlarged_row(widened: np.ndarray, y: int, height: int, out: np.ndarray) -> None:
    place = max((y + 0.5) * len(widened) / height - 0.5, 0.0)
    upper, lower, share = widened[int(place)], widened[min(int(place) + 1, len(widened) - 1)], f32(place % 1)
    for x in range(len(out)):
        out[x] = upper[x] + share * (lower[x] - upper[x])


@kernel
def _ink_row(up: np.ndarray, row: np.ndarray, down: np.ndarray, half_width: np.ndarray, ink: np.ndarray) -> None:
    half, one, two = f32(0.5), f32(1), f32(2)
    for x in range(len(ink)):
        ridge, sides, ends = row[x + 1], row[x] + row[x + 2], up[x + 1] + down[x + 1]
        dx, dy = half * (row[x + 2] - row[x]), half * (down[x + 1] - up[x + 1])
        dxy = f32(0.25) * (down[x + 2] - down[x] - up[x + 2] + up[x])
        mean, skew = half * (sides + ends) - two * ridge, half * (sides - ends)
        spread = np.sqrt(skew * skew + dxy * dxy + f32(1e-12))
        slope = half * (dx * dx + dy * dy - (skew * (dx * dx - dy * dy) + two * dxy * dx * dy) / spread)
        curvature = min(spread - mean, f32(-4) * mean)
        distance = np.sqrt(max(slope, f32(0))) / max(curvature, f32(1e-6))
        near = min(distance, two)
        tall = (ridge + half * curvature * near * near - f32(CONTOURS.faintest)) * f32(1 / CONTOURS.taper)
        full = min(max(min(tall, curvature * f32(1 / CONTOURS.least_curvature) - one), -one), one)
        ink[x] = f32(CONTOURS.slope) * max((half_width[x] + half) * full - half - distance, -two)


@kernel
def _draw_rows(
    first: int, last: int, planes: np.ndarray, photo: np.ndarray, across: np.ndarray,
    half_widths: np.ndarray, person: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    height, width = across.shape
    ridge, rows = np.empty((3, width + 2), f32), np.empty((4, width), f32)
    maps = _widened(half_widths, 0, width), _widened(person, 0, width), _widened(person, 1, width)
    likeness, warmth, ink = rows[1], rows[2], rows[3]
    for y in range(first - 2, last):
        _ridge_row(across, y + 1, ridge[(y + 1) % 3])
        if y < first:
            continue
        for i in range(3):
            _enlarged_row(maps[i], y, height, rows[i])
        _ink_row(ridge[(y - 1) % 3], ridge[y % 3], ridge[(y + 1) % 3], rows[0], ink)
        drawn, seen, line = planes[y].ravel(), photo[y].ravel(), out[y].ravel()
        for x in range(width):
            red, green, blue = drawn[4 * x], drawn[4 * x + 1], drawn[4 * x + 2]
            line[4 * x] = red + likeness[x] * (seen[3 * x] - red) + warmth[x]
            line[4 * x + 1] = green + likeness[x] * (seen[3 * x + 1] - green)
            line[4 * x + 2] = blue + likeness[x] * (seen[3 * x + 2] - blue)
            line[4 * x + 3] = ink[x]
