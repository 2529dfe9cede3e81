"""Laying the whole strokes of a `Brush` on an underpainting.

A stroke may start in each cell of CELL × CELL pixels. Its shape is one of the SPRITES, its colour is that of its
cell, and the noise says which strokes lie on top. Laying them all is then one convolution, and is differentiable.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import length, luma
from mogao.color.opponent import to_opponent
from mogao.color.skin import like_skin
from mogao.models.brush import Brush
from mogao.models.network import CELL

SPRITES, REACH = 16, 3
"""A stroke reaches REACH cells each way from its own."""
_EDDY = 16
_LIGHT_SKIN = 0.5


def lay_strokes(planes: Tensor, stroke_map: Tensor, noise: Tensor, traits: Tensor) -> Tensor:
    """A `Drawing`'s planes and stroke map, noise of [batch, 1, H, W], and `Brush.traits` -> new planes."""
    brush = dict(zip(Brush.model_fields, traits.unbind(), strict=True))
    under, ink = planes.contiguous().split([3, 1], 1)
    colors = F.avg_pool2d(under, CELL)
    forms, amounts = stroke_map.split(2, 1)
    strength, opacity = (amounts * _gentleness(colors.detach())).split(1, 1)
    # Each draw is the mean over some cell, so that it changes little when a video's noise moves by a pixel.
    order = CELL * F.avg_pool2d(noise, CELL)
    light, warmth, tint, *scatter = (order.roll(shift, 3) for shift in (3, 7, 12, 18, 25))
    lean = torch.stack([brush["level"], -brush["slant"]])[:, None, None]
    orientation = forms + lean + brush["swirl"] * _eddies(order) + brush["scatter"] * torch.cat(scatter, 1)
    weights = (_turns(orientation) * (3 * order.clamp(-2.5, 2.5)).exp()).permute(0, 2, 3, 1)
    light, warmth, tint = brush["light"] * light, brush["warmth"] * warmth, brush["tint"] * tint
    varied = torch.cat([light + warmth + 2 * tint, light + 0.3 * warmth - tint, light - 2 * warmth], 1)
    colors = colors + strength * varied
    shape, marks = _sprites(brush)
    total, relief = _laid(weights[:, None], shape), _laid((weights * strength[:, 0, ..., None])[:, None], shape * marks)
    change = (_laid(weights[:, None] * colors[..., None], shape) + relief) / total - under
    # A stroke that strays over an edge, or over an eye, fades out there.
    strayed = change.square().sum(1, keepdim=True) / brush["daring"] ** 2
    opacity, fray = (
        F.interpolate(x.contiguous(), scale_factor=CELL, mode="bilinear")
        for x in (opacity.clamp(0, 1), brush["fray"] * strength)
    )
    change = change * (opacity / (1 + strayed.square()))
    return torch.cat([under + change, ink - fray * change[:, 1:2]], 1)


def _gentleness(colors: Tensor) -> Tensor:
    """Darker skin has less contrast, so strokes that suit light skin would bury its features."""
    skin = like_skin(to_opponent(colors).transpose(0, 1))[0, :, None]
    return 1 - skin * (1 - (luma(colors) / _LIGHT_SKIN).clamp(0.3, 1.0))


def _eddies(draws: Tensor) -> Tensor:
    """The direction of the level lines of a slowly rolling surface, as a doubled angle for each cell."""
    coarse = _EDDY * F.avg_pool2d(F.pad(draws, [0, _EDDY, 0, _EDDY]), _EDDY)
    surface = F.interpolate(coarse, scale_factor=_EDDY, mode="bicubic")[..., : draws.shape[2] + 1, : draws.shape[3] + 1]
    dx, dy = surface.diff(dim=3)[..., :-1, :], surface.diff(dim=2)[..., :-1] + 0.02
    return torch.cat([dy * dy - dx * dx, -2 * dx * dy], 1) / (dx * dx + dy * dy + 1e-5)


def _angles(like: Tensor) -> Tensor:
    """None is level or upright, where strokes would line up on the cells."""
    return ((torch.arange(SPRITES, device=like.device) + 0.5) * math.pi / SPRITES)[:, None, None]


def _turns(orientation: Tensor) -> Tensor:
    """[batch, 2, h, w] -> [batch, SPRITES, h, w]: the share of each sprite, which is mostly the nearest one's."""
    cosine, sine = ((orientation + 1e-4) / length(orientation + 1e-4).clamp(min=1e-6)).split(1, 1)
    angles, least = 2 * _angles(orientation), math.cos(2 * math.pi / SPRITES)
    return ((cosine * angles.cos() + sine * angles.sin() - least).relu() / (1 - least)).pow(3) + 1e-9


def _sprites(brush: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Each turn's shape and marks, [SPRITES, side, side]."""
    angles, side = _angles(brush["length"]), CELL * (2 * REACH + 1)
    places = torch.arange(side, device=angles.device) - (side - 1) / 2
    along = (places * angles.cos() + places[:, None] * angles.sin()) / (brush["length"] / 2)
    across = (places[:, None] * angles.cos() - places * angles.sin()) / (brush["width"] / 2)
    across = across + brush["bend"] * (7 * angles).sin().sign() * (along.square() - 0.5)
    beyond = (places.square() + places[:, None].square()) ** 4 / 2e8  # rounds off whatever would not fit
    outside = 3 * (along**4 + across**4 + brush["taper"] * (along * across).square()) + beyond
    bristles = (math.pi * brush["ridges"] * across + 40 * angles).cos()
    marks = brush["relief"] * bristles + brush["rim"] * (0.4 - across.square().clamp(max=1.5))
    return (-outside.clamp(max=24)).exp(), marks


def _laid(amounts: Tensor, sprites: Tensor) -> Tensor:
    """[batch, channels, h, w, SPRITES] -> [batch, channels, H, W]: the sum of every cell's sprites.

    It is a transposed convolution, done as a plain one and a shuffle because that is several times faster.
    """
    side = 2 * REACH + 1
    kernel = sprites.view(SPRITES, side, CELL, side, CELL).flip(1, 3).permute(2, 4, 0, 1, 3).flatten(0, 1)
    cells = F.conv2d(amounts.flatten(0, 1).permute(0, 3, 1, 2), kernel, padding=REACH)
    return F.pixel_shuffle(cells, CELL).float()[:, 0].unflatten(0, amounts.shape[:2])
