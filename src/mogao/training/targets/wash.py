"""Spreading colour up to the edges of shapes: the domain transform (Gastal and Oliveira, 2011)."""

import numpy as np
import torch
from torch import Tensor

from mogao.kernels.jit import kernel


def wash(planes: Tensor, cost: Tensor) -> Tensor:
    """[1, channels, H, W]. `cost`, [1, 1, H, W], is one over the distance that colour carries at each place."""
    pixels = planes[0].permute(1, 2, 0).numpy().copy()
    for share in 0.87, 0.44, 0.22:
        kept = (-(2**0.5) / share * cost[0, 0]).clamp(min=-30).exp().numpy()
        _sweep(pixels, kept)
        _sweep(pixels.transpose(1, 0, 2), kept.T)
    return torch.from_numpy(pixels).permute(2, 0, 1)[None]


@kernel
def _sweep(pixels: np.ndarray, kept: np.ndarray) -> None:
    """Along each row and back. It is a selective scan with one state, whose Δt is the cost."""
    for y in range(len(pixels)):
        for start, stop, step in (1, pixels.shape[1], 1), (pixels.shape[1] - 2, -1, -1):
            for x in range(start, stop, step):
                share = min(kept[y, x], kept[y, x - step])
                for c in range(pixels.shape[2]):
                    pixels[y, x, c] += share * (pixels[y, x - step, c] - pixels[y, x, c])
