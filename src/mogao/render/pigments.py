"""The lookup table that gives every colour of one photo its pigment.

Colours are columns here, in the axes of `color/opponent.py`. logits: [pigments, colours], before a soft assignment
"""

from typing import NamedTuple

import torch
from torch import Tensor

from mogao.color.opponent import IMPORTANCE, TO_OPPONENT, TO_RGB, nearness, soft_assignment, weighted_moments
from mogao.color.palette import ColorSample, Palette
from mogao.color.skin import like_hair, like_skin, reddish
from mogao.render.tones import match_chroma, tone_curve

GRID = (33, 17, 17)
"""The table's nodes along each opponent axis."""
KNEE = 0.2
"""Chroma c lies at c / (|c| + KNEE) in the table, so most nodes are near grey, where most of a photo is."""


class PigmentChoice(NamedTuple):
    """How `fit_table` chooses and mixes pigments."""

    softness: float = 0.0022  # the squared distance over which one pigment gives way to the next
    coverage: float = 0.3  # A colour counts by its area to this power, so that a backdrop counts for little.
    sinkhorn_steps: int = 6
    same_tone: float = 0.12  # Pigments trade places only with those within about this much luma.
    smooth_bend: float = 0.025  # Where the photo's colour bends by less from sample to sample, it is a smooth area,
    wash: float = 16  # and its pigments' borders are this many times softer.
    flat_shading: tuple[float, float] = (0.24, 0.08)  # how much of the photo's own luma and chroma show through,
    mixed_shading: tuple[float, float] = (0.75, 0.35)  # and how much in mixed paint
    gray_chroma: float = 0.125  # A palette with less chroma than this lets less of the photo's through.


class Flesh(NamedTuple):
    """How colours that are like a person's are treated."""

    cool_penalty: float = 12  # against a green or blue pigment on skin or dark hair, as a logit
    own_tone: float = 0.9  # how closely skin keeps to the tone curve, so that a face keeps its features
    held_choice: float = 0.5  # Its hue is that of a lighter pigment, since dark flesh pigments are dull.
    monochrome: float = 0.07  # In a photo with less chroma than this, any tone may be skin.
    shadow: float = 0.25  # Below this luma any colour may be hair, skin or a night, and stays dark.
    pull: float = 0.5  # A face crosses several pigments, and would come out in patches: it leans to one warm hue,
    own_chroma: float = 0.65  # which is this much of its own chroma,
    warmth: tuple[float, float] = (-0.07, 0.06)  # plus this blue and red.
    shelter: float = 0.75  # how much of the wall's wear is kept off skin, and half as much off hair


CHOICE, FLESH = PigmentChoice(), Flesh()


def fit_table(palette: Palette, photo: ColorSample, mixing: float = 0) -> Tensor:
    """[*GRID, 4]: what to add to red, green and blue, and how much the wall's wear may show.

    `mixing` is 0 for pigments that are laid flat, and 1 for paint that is mixed and modelled.
    """
    if len(palette.pigments) == 1:
        return torch.cat([palette.pigments.T - TO_RGB @ _NODES, torch.ones_like(_NODES[:1])]).T.reshape(*GRID, 4)
    pigments, sources, colors = (TO_OPPONENT @ rgb.T for rgb in (palette.pigments, palette.source_colors, photo.colors))
    shares, strength, weights = palette.shares, palette.transport_strength, _tempered(photo.weights, colors, sources)
    monochrome = (2 - 2 * (colors[1:].abs() * photo.weights / photo.weights.max()).max() / FLESH.monochrome).clamp(0, 1)
    points = torch.cat([colors, _NODES], 1)  # The photo's colours and the table's nodes go the same way.
    skin, held, counts = like_skin(points), reddish(points).maximum(monochrome), [colors.shape[1], _NODES.shape[1]]

    light = tone_curve(points[:1], (FLESH.held_choice * held).maximum(_shadow(points)), sources[0], shares, strength)
    chroma = match_chroma(
        points, light, skin, weighted_moments(colors[1:], weights), weighted_moments(sources[1:], shares), strength
    )
    toned = torch.cat([light, chroma])
    of_photo, of_nodes = _logits(toned, skin.maximum(like_hair(points)), pigments, sources, mixing).split(counts, 1)
    toned, skin, held = (x.split(counts, 1)[1] for x in (toned, skin, held))

    bias = _transport_bias(of_photo, weights, sources[0], palette)
    mixture = _washed(of_nodes + bias, _smoothness(of_photo + bias, colors, photo.weights))
    colorful = (pigments[1:].abs().max() / CHOICE.gray_chroma).clamp(max=1)
    shading = _shading(mixing, colorful)
    light, chroma = ((pigments - shading * sources) @ mixture + shading * toned).split([1, 2])

    painted = torch.cat(
        [
            _held_tone(light, held, skin.maximum(monochrome), pigments[0], palette),
            _flesh_chroma(chroma, colorful * skin),
        ]
    )
    exposed = 1 - FLESH.shelter * skin.maximum(like_hair(_NODES) / 2)
    return torch.cat([(TO_RGB @ painted).clamp(0, 1) - TO_RGB @ _NODES, exposed]).T.reshape(*GRID, 4)


def _tempered(weights: Tensor, colors: Tensor, sources: Tensor) -> Tensor:
    """Weights in which a colour counts by its presence more than by its area."""
    members = soft_assignment(nearness(colors, sources) / (4 * CHOICE.softness))
    tempered = weights * ((members @ weights[:, None] + 0.01) ** (CHOICE.coverage - 1) * members).sum(0)
    return tempered / tempered.sum()


def _logits(toned: Tensor, person: Tensor, pigments: Tensor, sources: Tensor, mixing: float) -> Tensor:
    """A colour takes the pigment whose source colour is nearest, but a person takes no green or blue."""
    cool = (0.6 + 6 * pigments[1] - 12 * pigments[2]).clamp(0, 1)[:, None]
    near = nearness(toned * IMPORTANCE, sources * IMPORTANCE) / (CHOICE.softness * (1 + mixing))
    return near - FLESH.cool_penalty * cool * person


def _transport_bias(logits: Tensor, weights: Tensor, tones: Tensor, palette: Palette) -> Tensor:
    """Damped Sinkhorn steps: a photo leans towards the style's proportions, and need not reach them.

    Only hues are traded. What pigments of one tone have in common is taken out, or a dark photo would be made pale.
    """
    wanted = (palette.shares + 1e-4).log()[:, None]
    bias, peers = torch.zeros_like(wanted), soft_assignment(-((tones[:, None] - tones) / CHOICE.same_tone).square()).T
    for _ in range(CHOICE.sinkhorn_steps):
        used = soft_assignment(logits + bias) @ weights[:, None]
        bias = palette.transport_strength * (bias + wanted - (used + 0.01).log())
        bias = bias - peers @ bias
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


def _shadow(colors: Tensor) -> Tensor:
    return (2 - 2 * colors[:1] / FLESH.shadow).clamp(0, 1)


def _held_tone(light: Tensor, held: Tensor, skin: Tensor, tones: Tensor, palette: Palette) -> Tensor:
    """Skin keeps to the tone curve, whichever pigment it takes. What may be skin, or a deep shadow, is no lighter."""
    capped = held.maximum(_shadow(_NODES))
    curve = tone_curve(_NODES[:1], capped, tones, palette.shares, palette.transport_strength)
    return light.lerp(curve, FLESH.own_tone * torch.where(light > curve, capped, held * skin))


def _flesh_chroma(chroma: Tensor, skin: Tensor) -> Tensor:
    flesh = FLESH.own_chroma * _NODES[1:] + torch.tensor(FLESH.warmth)[:, None]
    return chroma.lerp(flesh, FLESH.pull * skin * (6 * _NODES[:1] - 0.3).clamp(0, 1))


def _nodes() -> Tensor:
    light, chroma = (torch.linspace(low, 1, GRID[i], dtype=torch.float32, device="cpu") for i, low in [(0, 0), (1, -1)])
    chroma = chroma / (1 + KNEE)
    chroma = KNEE * chroma / (1 - chroma.abs())
    return torch.cartesian_prod(light, chroma, chroma).T.contiguous()


_NODES = _nodes()
