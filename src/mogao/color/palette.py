"""A style's pigments, and the table that gives every colour of one photo its pigment.

Within this file colours are columns, [3, count], of luma, blue less luma and red less luma ("opponent" colours).
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from mogao.color.filters import LUMA

PIGMENTS = 16
GRID = (33, 17, 17)
"""The table's nodes along each opponent axis."""
KNEE = 0.2
"""Chroma c lies at c / (|c| + KNEE) in the table, so most nodes are near grey, where most of a photo is."""

# A FloatTensor is float32 and on the CPU, whatever defaults the importing program has set.
TO_OPPONENT = torch.FloatTensor([LUMA, (0, 0, 1), (1, 0, 0)]) - torch.FloatTensor([(0, 0, 0), LUMA, LUMA])
_TO_RGB = TO_OPPONENT.inverse()
_IMPORTANCE = torch.FloatTensor([[1.0], [1.1], [1.4]])
_SHADING = torch.FloatTensor([[[0.24], [0.08], [0.08]], [[0.75], [0.35], [0.35]]])
"""How much of a colour's own variation shows through its pigment, when laid flat and when mixed."""
_SOFTNESS, _WASH = 0.0022, 16
_KNOTS = torch.FloatTensor([[i / 8] for i in range(9)])


class Palette(NamedTuple):
    """`pigments` and `subjects` are [count, 3] in RGB. A pigment's subject is the colour that it is used to paint.

    `shares` is how much of the style each covers, and `insistence`, 0 to 1, how far a photo is held to that.
    """

    pigments: Tensor
    subjects: Tensor
    shares: Tensor
    insistence: Tensor


def find_palette(colors: Tensor) -> Palette:
    """k-means on RGB [samples, 3]. Seeds are taken farthest first, so a rare bright pigment gets one."""
    points = TO_OPPONENT @ colors.T
    scaled = points * _IMPORTANCE * torch.tensor([[0.7], [1], [1]])
    seeds, nearest = [scaled.mean(1, keepdim=True)], torch.tensor(torch.inf)
    while len(seeds) < PIGMENTS:
        nearest = torch.minimum(nearest, (scaled - seeds[-1]).square().sum(0))
        seeds.append(scaled[:, nearest.argmax(), None])
    centers = torch.cat(seeds, 1)
    for _ in range(6):
        member = _members(4000 * _nearness(scaled, centers)) + 1e-9
        centers = scaled @ member.T / member.sum(1)
    # A mean is duller than the paint, since it takes in the mixed pixels along every edge.
    mean = points.mean(1, keepdim=True)
    vivid = (points - mean)[1:].square().sum(0).sqrt()
    purest = member * (14 * vivid).exp()
    pigments = points @ purest.T / purest.sum(1)
    subjects = torch.lerp(mean, pigments, torch.tensor([[1], [0.7], [0.7]]))
    green = (-subjects[2] - subjects[1].clamp(min=0)).clamp(min=0)  # leaves are yellower than any green mineral
    subjects = subjects + torch.tensor([[0], [-0.7], [0.3]]) * green
    shares = member @ (0.14 + vivid)
    return Palette((_TO_RGB @ pigments).T, (_TO_RGB @ subjects).T, shares / shares.sum(), torch.tensor(0.73))


def freshened(palette: Palette) -> Palette:
    """A little brighter and further apart. A photo seldom lands on one pigment alone, and its mixtures look drab."""
    light, chroma = (TO_OPPONENT @ palette.pigments.T).split([1, 2])
    mean, variance = _moments(light, palette.shares)
    contrast = 1 + (0.044 / (variance.sqrt() + 0.02)).clamp(0.1, 0.4)
    lifted = (mean + 0.4 * (0.55 - mean).clamp(min=0) + contrast * (light - mean)).clamp(0.04, 0.96)
    fresh = torch.cat([lifted, 1.2 * chroma * ((lifted + 0.4) / (light + 0.4)).clamp(min=1)])
    return palette._replace(pigments=(_TO_RGB @ fresh).T.clamp(0, 1))


def fit_table(palette: Palette, colors: Tensor, weights: Tensor, mixing: float = 0) -> Tensor:
    """The table for a photo with these RGB `colors`, [samples, 3] in raster order, whose `weights` add up to 1.

    [*GRID, 4]: what to add to red, green and blue, and how much the wall's wear may show, which is little on skin.
    `mixing` is 0 for pigments that are laid flat, and 1 for paint that is mixed and modelled.
    """
    pigments, subjects, sample = (TO_OPPONENT @ rgb.T for rgb in (palette.pigments, palette.subjects, colors))
    cool = (0.6 + 6 * pigments[1] - 12 * pigments[2]).clamp(0, 1)[:, None]
    softness, shading = _SOFTNESS * (1 + mixing), _SHADING[0].lerp(_SHADING[1], mixing)
    colorful = (8 * pigments[1:].abs().max()).clamp(max=1)
    shading = torch.cat([shading[:1], colorful * shading[1:]])
    tone = _toning(sample, weights, subjects, palette)

    def nearness(points: Tensor, skin: Tensor) -> tuple[Tensor, Tensor]:
        toned = tone(points)
        return _nearness(toned * _IMPORTANCE, subjects * _IMPORTANCE) / softness - 12 * cool * skin, toned

    # Damped Sinkhorn steps: a photo leans towards the style's proportions, and need not reach them.
    near, _ = nearness(sample, like_skin(sample))
    wanted, bias = (palette.shares + 1e-4).log()[:, None], torch.zeros_like(cool)
    for _ in range(6):
        used = _members(near + bias) @ weights[:, None]
        bias = palette.insistence * (bias + wanted - (used + 0.01).log())
    # Pigments that lie in smooth areas, such as a sky, are washed into each other: a hard border there is a band.
    bend = (sample.roll(1, 1) + sample.roll(-1, 1) - 2 * sample).abs().sum(0)
    users = _members(near + bias) * weights
    smooth = users @ (bend / -0.025).clamp(min=-20).exp() / (users.sum(1) + 0.003)
    near, toned = nearness(_NODES, _NODES_SKIN)
    near = near + bias
    wash = 1 + _WASH * (smooth @ _members(near / 4)).square()
    painted = (pigments - shading * subjects) @ _members(near / wash) + shading * toned
    # A face crosses several pigments, and would come out in patches: it leans to one warm tone.
    flesh = torch.cat([toned[:1], 0.45 * _NODES[1:] + torch.tensor([[-0.09], [0.09]])])
    painted = torch.lerp(painted, flesh, 0.33 * colorful * _NODES_SKIN * (5 * _NODES[:1] - 0.6).clamp(0, 1))
    change = (_TO_RGB @ painted).clamp(0, 1) - _TO_RGB @ _NODES
    exposed = 1 - 0.75 * _NODES_SKIN * (4 * _NODES[:1]).clamp(0, 1)
    return torch.cat([change, exposed]).T.reshape(*GRID, 4)


def exposure(colors: Tensor, weights: Tensor) -> Tensor:
    """The gain, 1 or more, that brings an underexposed photo up to the tones that a network has learnt to draw."""
    mean, variance = _moments(colors.amax(1)[None], weights)
    return (0.65 / (mean + 2 * variance.sqrt() + 1e-3)).clamp(1, 5)


def _nearness(points: Tensor, centers: Tensor) -> Tensor:
    """[centres, points]: minus the squared distance, but for a term that is the same for all centres."""
    return 2 * centers.T @ points - centers.square().sum(0)[:, None]


def _members(nearness: Tensor) -> Tensor:
    """A softmax over the centres, with a floor that keeps out denormal numbers, which are slow."""
    return (nearness - nearness.amax(0)).clamp(min=-30).softmax(0)


def _moments(points: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    mean = points @ weights[:, None]
    return mean, (points - mean).square() @ weights[:, None]


def _toning(sample: Tensor, weights: Tensor, subjects: Tensor, palette: Palette) -> Callable[[Tensor], Tensor]:
    """A mural has no shadows: spread the photo's tones over the style's, and bring out the colour in the dark ones."""
    (mean, variance), (style_mean, style_variance) = _moments(sample, weights), _moments(subjects, palette.shares)
    hold, power = palette.insistence, 1 / (1.15 + 1.3 * (0.55 - mean[0]).clamp(min=0))
    tones = (sample[:1] + 0.015) ** power
    center, spread = _moments(tones, weights)
    contrast = ((style_variance[0].sqrt() + 0.08) / (spread.sqrt() + 0.08)).clamp(min=1 - 0.3 * hold).clamp(max=1.5)
    gain = ((style_variance[1:].sum().sqrt() + 0.05) / (variance[1:].sum().sqrt() + 0.05)).clamp(0.6, 1.6)
    pull = hold * (spread.sqrt() / 0.08).clamp(max=1)  # a blank frame keeps its tone
    shift = center + pull * (style_mean[0] - center) - contrast * center
    moves = (
        0.9
        * pull
        * _reranking(shift + contrast * tones, weights, subjects[0].lerp(style_mean[0], -0.15), palette.shares)
    )

    def toned(points: Tensor) -> Tensor:
        lifted = (points[:1] + 0.015) ** power
        chroma = gain * (lifted + 0.1) / (points[:1] + 0.1) * (points[1:] - 0.6 * hold**2 * mean[1:])
        light = shift + contrast * lifted
        near = (1 - (light.clamp(0, 1) - _KNOTS).abs() * (len(_KNOTS) - 1)).clamp(min=0)
        return torch.cat([light + moves.T @ near, chroma + hold**2 * style_mean[1:]])

    return toned


def _reranking(tones: Tensor, weights: Tensor, wanted: Tensor, shares: Tensor) -> Tensor:
    """What to add at each knot, so that a tone ranks among the style's about as it did among the photo's."""
    ranks = ((_KNOTS - tones) / 0.07).sigmoid() @ weights[:, None]
    theirs = ((wanted[:, None] - wanted) / 0.01).sigmoid() @ shares
    return _members(-((ranks.T - theirs[:, None]) / 0.12).square()).T @ wanted[:, None] - _KNOTS


def like_skin(points: Tensor) -> Tensor:
    """How much a colour is like skin of any tone, 0 to 1. Skin takes no green or blue pigment."""
    blue, red = (points[1:] / (points[:1] + 0.15)).unbind(0)
    warm, not_purple, not_scarlet = 18 * (red + 0.15 * blue) - 0.3, 1.5 - 30 * blue, 4 - 8.5 * red
    return (warm.clamp(0, 1) * not_purple.clamp(0, 1) * not_scarlet.clamp(0, 1))[None]


def _nodes() -> Tensor:
    light, chroma = (torch.linspace(low, 1, GRID[i], dtype=torch.float32, device="cpu") for i, low in [(0, 0), (1, -1)])
    chroma = chroma / (1 + KNEE)
    chroma = KNEE * chroma / (1 - chroma.abs())
    return torch.cartesian_prod(light, chroma, chroma).T.contiguous()


_NODES = _nodes()
_NODES_SKIN = like_skin(_NODES)
