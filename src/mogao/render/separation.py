"""A painting as flat shapes: one smooth field for each pigment, which shows wherever its field is the greatest.

The fields have the drawing's size. Their borders are sharp at any larger one, and can be traced as curves.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.clusters import cluster_colors, squared_distances
from mogao.color.filters import blur, slopes
from mogao.color.opponent import IMPORTANCE, TO_OPPONENT, nearness, soft_assignment, to_opponent
from mogao.render import parts
from mogao.render.layers import RenderLayers
from mogao.render.renderer import Renderer
from mogao.settings import Settings


class Shapes(NamedTuple):
    """How each pixel's choice of a pigment becomes clean shapes. Lengths are in pixels of the drawing."""

    softness: float = 0.0005  # the squared distance in colour over which one pigment gives way to the next
    cohesion: float = 0.02  # A pixel goes this much further, as a squared distance, to take the pigment
    cohesion_reach: float = 5.0  # that prevails within about this distance. Faint texture so comes out flat.
    vote: float = 1.5  # It then takes the choice of those within about this distance.
    speck_reach: float = 3.0  # A shape is a speck if, within about this distance,
    speck_share: float = 0.4  # its pigment has less than this share. A face keeps its specks, which are its features.
    decision: float = 12.0  # how sharply the pigment with the most votes wins


class Pigments(NamedTuple):
    """How the flat pigments of a painting are found."""

    most: int = 24
    samples: int = 20_000
    steps: int = 8
    alike: float = 0.045  # Two that are nearer than this in colour become one.
    skin: float = 4.0  # how many times more a pixel of skin counts


BOLD, FINE = Shapes(), Shapes(cohesion=0.001, cohesion_reach=2.5, vote=0.8, speck_reach=2.0, speck_share=0.3)
"""For a few given inks, and for a painting's own pigments."""
PIGMENTS = Pigments()
EDGE = 0.025
"""Where colour changes by more than this in a pixel it is a mixture, which would leave a fringe of a third pigment."""
ROUNDING = 1.0
"""The last blur, which sets how steep a field is at its border."""


class Separation(NamedTuple):
    pigments: Tensor
    """[count, 3] in sRGB."""
    fields: Tensor
    """[1, count, h, w], which add up to 1."""


Choice = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""A picture, and a weight for each of its pixels -> pigments, and [1, count, h, w] of nearness to each."""


def separate(
    layers: RenderLayers, settings: Settings, choose: Choice, choose_ground: Choice, shapes: Shapes
) -> list[Separation]:
    """The ground's shapes if there is one, and then the subject's. All their fields together add up to 1."""
    render = Renderer(settings.model_copy(update={"wear": 0.0}))
    subject = render(parts.with_ink(layers._replace(ground=None)))
    skin = enlarged(parts.class_map(layers, "skin"), subject)
    if layers.ground is None:
        return [_shapes(subject, choose, torch.ones_like(skin), skin, shapes)]
    under_line = min(settings.line, 1)  # The border is hidden there.
    cover = blur((0.5 + layers.ground.cover - under_line).clamp(0, 1), ROUNDING)
    ground = _shapes(render(parts.ground_alone(layers)), choose_ground, cover, 0 * skin, shapes)
    return [ground, _shapes(subject, choose, 1 - cover, skin, shapes)]


def _shapes(picture: Tensor, choose: Choice, cover: Tensor, detail: Tensor, shapes: Shapes) -> Separation:
    pigments, near = choose(picture, cover)
    prevailing = blur(_decided(near / shapes.softness), shapes.cohesion_reach)
    chosen = _decided((near + shapes.cohesion * (1 - detail) * prevailing) / shapes.softness)
    votes = _normalized(blur(chosen * _flatness(picture), shapes.vote))
    is_shape = (blur(votes, shapes.speck_reach) / shapes.speck_share).clamp(max=1)
    votes = _normalized(blur(votes * is_shape.pow(4), shapes.vote)).lerp(chosen, detail)
    return Separation(pigments, cover * blur(_decided(shapes.decision * votes), ROUNDING))


def _flatness(picture: Tensor) -> Tensor:
    """1 where the colour is even, and near 0 on an edge."""
    dx, dy = slopes(picture)
    return (1 + (dx * dx + dy * dy).mean(1, keepdim=True) / EDGE**2).square().reciprocal()


def _decided(logits: Tensor) -> Tensor:
    return soft_assignment(logits[0])[None]


def _normalized(fields: Tensor) -> Tensor:
    return fields / fields.sum(1, keepdim=True)


def enlarged(small: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(small, like.shape[2:], mode="bilinear")


def weighted_colors(picture: Tensor) -> Tensor:
    """Opponent colours, scaled so that distances between them follow the eye."""
    return to_opponent(picture) * IMPORTANCE[..., None]


def nearness_to(colors: Tensor, centers: Tensor) -> Tensor:
    """`nearness` for a picture, [1, 3, h, w], and centres, [3, count] -> [1, count, h, w]."""
    return F.conv2d(colors, 2 * centers.T[..., None, None], -centers.square().sum(0))


def nearest(pigments: Tensor, picture: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A `Choice` of the nearest of these pigments."""
    return pigments, nearness_to(weighted_colors(picture), IMPORTANCE * (TO_OPPONENT @ pigments.T))


def own_pigments(skin: Tensor, picture: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A `Choice` of the picture's own main colours. Each is a median, so a plain ground keeps its exact colour."""
    weights = weights * _flatness(picture) * (1 + PIGMENTS.skin * enlarged(skin, picture))
    running = (weights + 1e-9).flatten().double().cumsum(0)
    taken = torch.searchsorted(running, (torch.arange(PIGMENTS.samples) + 0.5) / PIGMENTS.samples * running[-1])
    rgb, colors = picture[0].flatten(1)[:, taken], weighted_colors(picture)[0].flatten(1)[:, taken].double()
    centers = cluster_colors(colors.T.numpy(), PIGMENTS.most).colors
    for _ in range(PIGMENTS.steps):
        is_copy = np.tril(squared_distances(centers, centers) < PIGMENTS.alike**2, -1).any(1)
        labels = nearness(colors, torch.from_numpy(centers[~is_copy].T)).argmax(0)
        groups = [labels == label for label in labels.unique()]
        centers = np.stack([colors[:, group].mean(1).numpy() for group in groups])
    return nearest(torch.stack([rgb[:, group].median(1).values for group in groups]), picture, weights)
