"""Small filters on pictures of shape [batch, channels, H, W]."""

import torch
import torch.nn.functional as F
from torch import Tensor

LUMA = (0.299, 0.587, 0.114)


def luma(rgb: Tensor) -> Tensor:
    return LUMA[0] * rgb[:, :1] + LUMA[1] * rgb[:, 1:2] + LUMA[2] * rgb[:, 2:3]


def gaussian(sigma: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    radius = int(2.5 * sigma + 1)
    return (-torch.arange(-radius, radius + 1, dtype=dtype, device=device).square() / (2 * sigma**2)).softmax(0)


def blur(x: Tensor, sigma: float) -> Tensor:
    """Gaussian, with the border repeated."""
    channels = x.shape[1]
    kernel = gaussian(sigma, x.dtype, x.device).expand(channels, 1, 1, -1)
    padded = F.pad(x, [kernel.shape[3] // 2] * 4, "replicate")
    if channels > 1 or not x.is_cpu or torch.compiler.is_compiling():
        return F.conv2d(F.conv2d(padded, kernel, groups=channels), kernel.mT, groups=channels)
    first, *weights = kernel.flatten().tolist()
    for axis in (2, 3):  # oneDNN's convolution of a single channel is several times slower
        total = padded.narrow(axis, 0, x.shape[axis]) * first
        for i, weight in enumerate(weights, 1):
            total.add_(padded.narrow(axis, i, x.shape[axis]), alpha=weight)
        padded = total
    return padded


def slopes(x: Tensor) -> tuple[Tensor, Tensor]:
    """Central differences along x and along y."""
    padded = F.pad(x, [1] * 4, "replicate")
    return (padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]) / 2, (padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]) / 2


def structure(dx: Tensor, dy: Tensor) -> Tensor:
    """The structure tensor of these slopes: the cosine and sine of twice the edges' angle, and their energy."""
    return torch.stack([(dy * dy - dx * dx).sum(1), (-2 * dx * dy).sum(1), (dx * dx + dy * dy).sum(1)], 1)


def length(x: Tensor) -> Tensor:
    """Of the vector along the channels. `Tensor.norm` is slow over that dimension."""
    return x.square().sum(1, keepdim=True).sqrt()
