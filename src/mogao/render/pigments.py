"""The lookup table that gives every colour of one photo its pigment.

Colours are columns here, in the axes of `color/opponent.py`. logits: [pigments, colours], before a soft assignment
"""

from typing import NamedTuple

import torch
from torch import Tensor

from mogao.color.opponent import IMPORTANCE, TO_OPPONENT, TO_RGB, like_skin, nearness, soft_assignment
from mogao.color.palette import ColorSample, Palette
from mogao.render.tones import fit_tones

GRID = (33, 17, 17)
"""The table's nodes along each opponent axis."""
KNEE = 0.2
"""Chroma c lies at c / (|c| + KNEE) in the table, so most nodes are near grey, where most of a photo is."""


class PigmentChoice(NamedTuple):
    """How `fit_table` chooses and mixes pigments."""

    softness: float = 0.0022  # the squared distance over which one pigment gives way to the next
    sinkhorn_steps: int = 6
    smooth_bend: float = 0.025  # Where the photo's colour bends by less from sample to sample, it is a smooth area,
    wash: float = 16  # and its pigments' borders are this many times softer.
    flat_shading: tuple[float, float] = (0.24, 0.08)  # how much of the photo's own luma and chroma show through,
    mixed_shading: tuple[float, float] = (0.75, 0.35)  # and how much in mixed paint
    gray_chroma: float = 0.125  # A palette with less chroma than this lets less of the photo's through.


class Flesh(NamedTuple):
    """How colours that are like skin are treated."""

    cool_penalty: float = 12  # against a green or blue pigment, as a logit
    pull: float = 0.33  # A face crosses several pigments, and would come out in patches: it leans to one warm tone,
    own_chroma: float = 0.45  # which is this much of its own chroma,
    warmth: tuple[float, float] = (-0.09, 0.09)  # plus this blue and red.
    shelter: float = 0.75  # how much of the wall's wear is kept off it


CHOICE, FLESH = PigmentChoice(), Flesh()


def fit_table(palette: Palette, photo: ColorSample, mixing: float = 0) -> Tensor:
    """[*GRID, 4]: what to add to red, green and blue, and how much the wall's wear may show.

    `mixing` is 0 for pigments that are laid flat, and 1 for paint that is mixed and modelled.
    """
    pigments, sources, colors = (TO_OPPONENT @ rgb.T for rgb in (palette.pigments, palette.source_colors, photo.colors))
    tone, colorful = fit_tones(photo, palette), (pigments[1:].abs().max() / CHOICE.gray_chroma).clamp(max=1)
    nodes = tone(_NODES)
    of_photo = _logits(tone(colors), like_skin(colors), pigments, sources, mixing)
    bias = _transport_bias(of_photo, photo.weights, palette)
    of_nodes = _logits(nodes, _NODES_SKIN, pigments, sources, mixing) + bias
    mixture = _washed(of_nodes, _smoothness(of_photo + bias, colors, photo.weights))
    shading = _shading(mixing, colorful)
    painted = _with_flesh((pigments - shading * sources) @ mixture + shading * nodes, nodes, colorful)
    exposed = 1 - FLESH.shelter * _NODES_SKIN * (4 * _NODES[:1]).clamp(0, 1)
    return torch.cat([(TO_RGB @ painted).clamp(0, 1) - TO_RGB @ _NODES, exposed]).T.reshape(*GRID, 4)


def _logits(toned: Tensor, skin: Tensor, pigments: Tensor, sources: Tensor, mixing: float) -> Tensor:
    """A colour takes the pigment whose source colour is nearest, but skin takes no green or blue."""
    cool = (0.6 + 6 * pigments[1] - 12 * pigments[2]).clamp(0, 1)[:, None]
    near = nearness(toned * IMPORTANCE, sources * IMPORTANCE) / (CHOICE.softness * (1 + mixing))
    return near - FLESH.cool_penalty * cool * skin


def _transport_bias(logits: Tensor, weights: Tensor, palette: Palette) -> Tensor:
    """Damped Sinkhorn steps: a photo leans towards the style's proportions, and need not reach them."""
    wanted = (palette.shares + 1e-4).log()[:, None]
    bias = torch.zeros_like(wanted)
    for _ in range(CHOICE.sinkhorn_steps):
        used = soft_assignment(logits + bias) @ weights[:, None]
        bias = palette.transport_strength * (bias + wanted - (used + 0.01).log())
    return bias


def _smoothness(logits: Tensor, colors: Tensor, weights: Tensor) -> Tensor:
    """For each pigment, the share of its use that is in smooth areas, such as a sky."""
    bend = (colors.roll(1, 1) + colors.roll(-1, 1) - 2 * colors).abs().sum(0)
    users = soft_assignment(logits) * weights
    return users @ (bend / -CHOICE.smooth_bend).clamp(min=-20).exp() / (users.sum(1) + 0.003)


def _washed(logits: Tensor, smoothness: Tensor) -> Tensor:
    """Each node's mixture of pigments. Those of smooth areas run into each other: a hard border there is a band."""
    return soft_assignment(logits / (1 + CHOICE.wash * (smoothness @ soft_assignment(logits / 4)).square()))


def _shading(mixing: float, colorful: Tensor) -> Tensor:
    """[3, 1]: how much of a colour's own variation shows through its pigment."""
    light, chroma = torch.tensor(CHOICE.flat_shading).lerp(torch.tensor(CHOICE.mixed_shading), mixing).unbind()
    return torch.stack([light, colorful * chroma, colorful * chroma])[:, None]


def _with_flesh(painted: Tensor, toned: Tensor, colorful: Tensor) -> Tensor:
    flesh = torch.cat([toned[:1], FLESH.own_chroma * _NODES[1:] + torch.tensor(FLESH.warmth)[:, None]])
    return painted.lerp(flesh, FLESH.pull * colorful * _NODES_SKIN * (5 * _NODES[:1] - 0.6).clamp(0, 1))


def _nodes() -> Tensor:
    light, chroma = (torch.linspace(low, 1, GRID[i], dtype=torch.float32, device="cpu") for i, low in [(0, 0), (1, -1)])
    chroma = chroma / (1 + KNEE)
    chroma = KNEE * chroma / (1 - chroma.abs())
    return torch.cartesian_prod(light, chroma, chroma).T.contiguous()


_NODES = _nodes()
_NODES_SKIN = like_skin(_NODES)
