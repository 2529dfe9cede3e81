"""A style's pigments, and the table that gives every colour of one photo its pigment.

Colours lie along the last axis. "Opponent" colours are luma, blue less luma, and red less luma.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from mogao.color.filters import LUMA

PIGMENTS = 16
GRID = (33, 17, 17)
"""The table's nodes along each opponent axis."""
KNEE = 0.2
"""Chroma c lies at c / (|c| + KNEE) in the table, so most nodes are near grey, where most of a photo is."""

TO_OPPONENT = torch.tensor([LUMA, (0, 0, 1), (1, 0, 0)]) - torch.tensor([(0, 0, 0), LUMA, LUMA])
_TO_RGB = TO_OPPONENT.inverse()
_IMPORTANCE = torch.tensor([1.0, 1.1, 1.4])


class Palette(NamedTuple):
    """`pigments` and `subjects` are [count, 3] in RGB. A pigment's subject is the colour that it is used to paint.

    `shares` is how much of the style each covers, and `insistence`, 0 to 1, how far a photo is held to that.
    """

    pigments: Tensor
    subjects: Tensor
    shares: Tensor
    insistence: Tensor


def find_palette(colors: Tensor) -> Palette:
    """k-means on [samples, 3]. Seeds are taken farthest first, so a rare bright pigment gets one."""
    points = colors @ TO_OPPONENT.T * _IMPORTANCE
    centers, nearest = points.new_empty(PIGMENTS, 3), torch.full_like(points[:, 0], torch.inf)
    pick = points.mean(0)
    for i in range(PIGMENTS):
        centers[i] = pick
        nearest = torch.minimum(nearest, (points - pick).square().sum(1))
        pick = points[nearest.argmax()]
    for _ in range(8):
        member = _nearness(points, centers).argmax(1)
        counts = member.bincount(minlength=PIGMENTS)
        centers = (1e-3 * centers).index_add_(0, member, points) / (counts[:, None] + 1e-3)
    pigments = (centers / _IMPORTANCE @ _TO_RGB.T).clamp(0, 1)
    return Palette(pigments, pigments, counts / len(points), torch.tensor(0.8))


def fit_table(palette: Palette, colors: Tensor, weights: Tensor) -> Tensor:
    """The table for a photo with these `colors`, [samples, 3], whose `weights` add up to 1.

    [*GRID, 4]: what to add to red, green and blue, and how much the wall's wear may show, which is little on skin.
    """
    sample = colors @ TO_OPPONENT.T
    pigments, subjects = palette.pigments @ TO_OPPONENT.T, palette.subjects @ TO_OPPONENT.T
    both = torch.cat([sample, _NODES])
    toned = _toned(both, sample, weights, subjects, palette)
    near = _nearness(toned * _IMPORTANCE, subjects * _IMPORTANCE) / 0.007
    skin = _skin(both)[:, None]
    near = near - 12 * skin * (-12 * pigments[:, 2] + 6 * pigments[:, 1] + 0.6).clamp(0, 1)
    near_sample, near_nodes = near[: -len(_NODES)], near[-len(_NODES) :]
    # Damped Sinkhorn steps: a photo leans towards the style's proportions, and need not reach them.
    wanted, bias = (palette.shares + 1e-4).log(), torch.zeros_like(palette.shares)
    for _ in range(6):
        used = weights @ (near_sample + bias).softmax(1)
        bias = palette.insistence * (bias + wanted - (used + 0.01).log())
    member = (near_nodes + bias).softmax(1)
    shading = (toned[-len(_NODES) :] - member @ subjects) * torch.tensor([0.4, 0.15, 0.15])
    change = ((member @ pigments + shading) @ _TO_RGB.T).clamp(0, 1) - _NODES @ _TO_RGB.T
    return torch.cat([change, 1 - 0.75 * skin[-len(_NODES) :] * (4 * _NODES[:, :1]).clamp(max=1)], 1).view(*GRID, 4)


def _nearness(points: Tensor, centers: Tensor) -> Tensor:
    """Minus the squared distance, but for a term that is the same for all centres."""
    return torch.addmm(-centers.square().sum(1), points, 2 * centers.T)


def _toned(colors: Tensor, sample: Tensor, weights: Tensor, subjects: Tensor, palette: Palette) -> Tensor:
    """A mural has no shadows: spread the photo's tones over the style's, and bring out the colour in the dark ones."""
    light, chroma = colors[:, :1], colors[:, 1:]
    mean = weights @ sample
    spread = (weights @ (sample - mean).square()).sqrt()
    style_mean = palette.shares @ subjects
    style_spread = (palette.shares @ (subjects - style_mean).square()).sqrt()
    lifted = (light + 0.003).pow(1 / (1.15 + 1.6 * (0.55 - mean[0]).clamp(min=0)))
    lifted_sample = lifted[: -len(_NODES), 0]
    centre = weights @ lifted_sample
    range_ = (weights @ (lifted_sample - centre).square()).sqrt()
    matched = style_mean[0] + (lifted - centre) * (style_spread[0] + 0.1) / (range_ + 0.1)
    gain = ((lifted + 0.1) / (light + 0.1)) * ((style_spread[1:].norm() + 0.05) / (spread[1:].norm() + 0.05)).clamp(
        0.5, 1.6
    )
    hold = palette.insistence
    return torch.cat(
        [torch.lerp(lifted, matched, hold), gain * (chroma - hold * 0.6 * mean[1:]) + hold * style_mean[1:]], 1
    )


def _skin(colors: Tensor) -> Tensor:
    """How much a colour is like skin of any tone, 0 to 1. Skin takes no green or blue pigment."""
    blue, red = (colors[:, 1:] / (colors[:, :1] + 0.15)).unbind(1)
    return (16 * red - 0.5).clamp(0, 1) * (3 + 8 * (red + 0.35 * blue) - 8 * blue.clamp(min=0) * 4).clamp(0, 1)


def _nodes() -> Tensor:
    chroma = torch.linspace(-1, 1, GRID[1]) / (1 + KNEE)
    chroma = KNEE * chroma / (1 - chroma.abs())
    return torch.cartesian_prod(torch.linspace(0, 1, GRID[0]), chroma, chroma)


_NODES = _nodes()
