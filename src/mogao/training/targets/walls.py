"""Crops of walls and shapes of losses, varied at random. Planes are [batch, channels, H, W] from 0 to 1."""

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from mogao.color.filters import luma
from mogao.conservation.restoration.inference import PROMPT


def uniform(like: Tensor, low: float, high: float, generator: Generator, channels: int = 1) -> Tensor:
    """One number for each picture of the batch."""
    return low + (high - low) * torch.rand(len(like), channels, 1, 1, generator=generator).to(like)


def smooth_noise(like: Tensor, cell: int, generator: Generator) -> Tensor:
    """One plane with a deviation of about 0.8, whose features are `cell` pixels wide."""
    height, width = like.shape[2:]
    grid = torch.randn(len(like), 1, height // cell + 2, width // cell + 2, generator=generator).to(like)
    return 1.2 * F.interpolate(grid, (height, width), mode="bilinear")


def turned(planes: Tensor, generator: Generator) -> Tensor:
    """By a random number of right angles."""
    return planes.rot90(int(torch.randint(4, (), generator=generator)), (2, 3))


def wall_and_prompt(crops: Tensor, generator: Generator) -> tuple[Tensor, Tensor]:
    """A part of each crop and a patch beside it, turned and in other light."""
    chroma, gamma = uniform(crops, 0.5, 1.3, generator), uniform(crops, -0.3, 0.3, generator).exp()
    gain = uniform(crops, 0.75, 1.05, generator) * uniform(crops, 0.93, 1.07, generator, 3)
    crops = turned(crops, generator)

    def relit(rgb: Tensor) -> Tensor:
        rgb = rgb.contiguous()
        return (luma(rgb).lerp(rgb, chroma).clamp_(1e-3, 1).log_().mul_(gamma).exp_() * gain).clamp_(max=1)

    return relit(crops[..., PROMPT:, PROMPT:]), relit(crops[..., -PROMPT:, :PROMPT])


def blots(like: Tensor, cell: int, level: Tensor, generator: Generator) -> Tensor:
    """Ragged blots about `cell` pixels wide. A higher `level` gives fewer."""
    field = smooth_noise(like, cell, generator) + 0.25 * smooth_noise(like, max(cell // 4, 2), generator)
    return (field > level).to(like)


def bands(like: Tensor, half_width: Tensor, generator: Generator) -> Tensor:
    """A straight band across each picture, at any angle."""
    rows, columns = (torch.arange(n).to(like) - n / 2 for n in like.shape[2:])
    angle, offset = uniform(like, 0, torch.pi, generator), uniform(like, -0.4, 0.4, generator) * len(rows)
    return ((rows[:, None] * angle.cos() + columns * angle.sin() - offset).abs() < half_width).to(like)
