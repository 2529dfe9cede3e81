"""Filters that follow the direction of a picture's edges. Pictures are [1, channels, H, W]."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, slopes, structure
from mogao.kernels.jit import kernel


def normals(x: Tensor, sigma: float) -> tuple[Tensor, Tensor]:
    """Unit (x, y) vectors across the edges, of either sign, and how well the edges nearby agree on them, 0 to 1."""
    dx, dy = slopes(blur(x, 0.8))
    cosine, sine, energy = blur(structure(dy, -dx), sigma).split(1, 1)  # turned, to lie across the edges
    angle = torch.atan2(sine, cosine) / 2
    return torch.cat([angle.cos(), angle.sin()], 1), torch.hypot(cosine, sine) / (energy + 1e-7)


def displaced(x: Tensor, offset: Tensor) -> Tensor:
    """Each pixel takes the value that lies `offset` pixels away."""
    height, width = x.shape[2:]
    columns, rows = torch.arange(width) + offset[:, 0], torch.arange(height)[:, None] + offset[:, 1]
    grid = torch.stack([(2 * columns + 1) / width - 1, (2 * rows + 1) / height - 1], -1)
    return F.grid_sample(x, grid, padding_mode="border", align_corners=False)


@kernel
def _along(x: np.ndarray, normal: np.ndarray, sigma: float, out: np.ndarray) -> None:
    height, width, channels = x.shape
    for row in range(height):
        for column in range(width):
            total = 1.0
            for sign in (-1.0, 1.0):
                px, py = float(column), float(row)
                dx, dy = -sign * normal[row, column, 1], sign * normal[row, column, 0]
                for step in range(1, int(2 * sigma / 1.25) + 1):
                    px, py = min(max(px + 1.25 * dx, 0), width - 1), min(max(py + 1.25 * dy, 0), height - 1)
                    left, top = int(px), int(py)
                    right, bottom, fx, fy = min(left + 1, width - 1), min(top + 1, height - 1), px - left, py - top
                    weight = (1 - (1.25 * step / (2.2 * sigma)) ** 2) ** 2
                    for c in range(channels):
                        upper = x[top, left, c] + fx * (x[top, right, c] - x[top, left, c])
                        lower = x[bottom, left, c] + fx * (x[bottom, right, c] - x[bottom, left, c])
                        out[row, column, c] += weight * (upper + fy * (lower - upper))
                    total += weight
                    tx, ty = -normal[int(py + 0.5), int(px + 0.5), 1], normal[int(py + 0.5), int(px + 0.5), 0]
                    dx, dy = (tx, ty) if tx * dx + ty * dy > 0 else (-tx, -ty)
            for c in range(channels):
                out[row, column, c] /= total


def along(x: Tensor, normal: Tensor, reach: float) -> Tensor:
    """Average along the edges' streamlines, over about `reach` pixels each way."""
    pixels, field = (t[0].permute(1, 2, 0).contiguous().numpy() for t in (x, normal))
    out = pixels.copy()
    _along(pixels, field, reach, out)
    return torch.from_numpy(out).permute(2, 0, 1)[None]
