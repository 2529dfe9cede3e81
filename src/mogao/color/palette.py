"""A style's pigments, and how they are found in a picture."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mogao.color.opponent import IMPORTANCE, TO_OPPONENT, TO_RGB, nearness, soft_assignment, weighted_moments


class Palette(NamedTuple):
    """`pigments` is [count, 3] in RGB, and `source_colors` has the colour in a photo that each is used to paint.

    `shares` is how much of the style each covers, and `transport_strength`, 0 to 1, how far a photo is held to that.
    """

    pigments: Tensor
    source_colors: Tensor
    shares: Tensor
    transport_strength: Tensor


class ColorSample(NamedTuple):
    """A grid of a picture's colours in raster order, RGB [count, 3], and weights that add up to 1."""

    colors: Tensor
    weights: Tensor

    def visible(self) -> Tensor:
        return self.colors[self.weights >= self.weights.max() / 2]


class Clustering(NamedTuple):
    """How `find_palette` reads a picture."""

    pigments: int = 16
    steps: int = 6
    hardness: float = 4000  # of a colour's assignment to its nearest cluster
    luma_weight: float = 0.7  # so that clusters divide hues before they divide tones
    purity: float = 14  # how much a cluster's vivid members count towards its pigment
    source_chroma: float = 0.7  # A photo's colours are duller than the pigments that paint them.
    leaf_shift: tuple[float, float] = (-0.7, 0.3)  # in blue and red: leaves are yellower than any green mineral
    gray_share: float = 0.14  # A colour counts towards its pigment's share by this plus its chroma.
    transport_strength: float = 0.73


class ContrastBoost(NamedTuple):
    """How `boost_contrast` changes the pigments of a picture."""

    spread: float = 0.044  # added to the deviation of their luma
    gains: tuple[float, float] = (0.1, 0.4)  # the least and the most that this adds to their contrast
    bright: float = 0.55  # A palette whose mean luma is lower is lifted,
    lift: float = 0.4  # by this share of the way.
    chroma: float = 1.2
    limits: tuple[float, float] = (0.04, 0.96)  # of a pigment's luma


CLUSTERING, BOOST = Clustering(), ContrastBoost()


def sample_colors(pixels: np.ndarray | Tensor, side: int) -> ColorSample:
    """[h, w, 3|4] from 0 to 255 -> side² colours, whose weights follow the alpha."""
    rows, columns = ((2 * torch.arange(side) + 1) * length // (2 * side) for length in pixels.shape[:2])
    grid = torch.as_tensor(pixels[rows[:, None], columns]).flatten(0, 1) / 255
    weights = grid[:, 3] + 1e-6 if pixels.shape[2] == 4 else torch.ones(side * side)
    return ColorSample(grid[:, :3], weights / weights.sum())


def find_palette(colors: Tensor) -> Palette:
    """k-means on RGB [samples, 3]."""
    points = TO_OPPONENT @ _with_tints(colors).T
    members = _clusters(points * IMPORTANCE * torch.tensor([[CLUSTERING.luma_weight], [1], [1]]))
    # A cluster's mean is duller than the paint, since it takes in the mixed pixels along every edge.
    mean = points.mean(1, keepdim=True)
    chroma = (points - mean)[1:].square().sum(0).sqrt()
    purest = members * (CLUSTERING.purity * chroma).exp()
    pigments = points @ purest.T / purest.sum(1)
    sources = torch.cat([pigments[:1], mean[1:].lerp(pigments[1:], CLUSTERING.source_chroma)])
    green = (-sources[2] - sources[1].clamp(min=0)).clamp(min=0)
    sources[1:] += torch.tensor(CLUSTERING.leaf_shift)[:, None] * green
    shares, strength = members @ (CLUSTERING.gray_share + chroma), torch.tensor(CLUSTERING.transport_strength)
    return Palette((TO_RGB @ pigments).T, (TO_RGB @ sources).T, shares / shares.sum(), strength)


def boost_contrast(palette: Palette) -> Palette:
    """A little brighter and further apart. A photo seldom lands on one pigment alone, and its mixtures look drab."""
    light, chroma = (TO_OPPONENT @ palette.pigments.T).split([1, 2])
    mean, variance = weighted_moments(light, palette.shares)
    contrast = 1 + (BOOST.spread / (variance.sqrt() + 0.02)).clamp(*BOOST.gains)
    lifted = (mean + BOOST.lift * (BOOST.bright - mean).clamp(min=0) + contrast * (light - mean)).clamp(*BOOST.limits)
    boosted = torch.cat([lifted, BOOST.chroma * chroma * ((lifted + 0.4) / (light + 0.4)).clamp(min=1)])
    return palette._replace(pigments=(TO_RGB @ boosted).T.clamp(0, 1))


def _clusters(points: Tensor) -> Tensor:
    """[pigments, samples] of memberships. Seeds are taken farthest first, so a rare bright pigment gets one."""
    seeds, nearest = [points.mean(1, keepdim=True)], torch.tensor(torch.inf)
    while len(seeds) < CLUSTERING.pigments:
        nearest = torch.minimum(nearest, (points - seeds[-1]).square().sum(0))
        seeds.append(points[:, nearest.argmax(), None])
    centers = torch.cat(seeds, 1)
    for _ in range(CLUSTERING.steps):
        members = soft_assignment(CLUSTERING.hardness * nearness(points, centers)) + 1e-9
        centers = points @ members.T / members.sum(1)
    return members


def _with_tints(colors: Tensor, least_range: float = 0.15, reach: float = 0.7) -> Tensor:
    """One flat colour would paint the picture out, so it is given tints and shades. Other colours are left alone."""
    flatness = max(1 - float(colors.amax(0).sub(colors.amin(0)).max()) / least_range, 0)
    return colors.lerp(torch.linspace(0, 1, len(colors))[:, None], reach * flatness)
