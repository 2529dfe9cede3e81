"""The last layer of a StyMam that draws: it lays whole strokes on an underpainting.

A stroke may start in each cell of CELL × CELL pixels. Its shape is one of TURNS sprites, its colour is that of its
cell, and the noise says which strokes lie on top. Laying them all is then one convolution, and is differentiable.
"""

import math

import torch
import torch.nn.functional as F
from pydantic import BaseModel, ConfigDict
from torch import Tensor

from mogao.color.filters import length

CELL, TURNS, REACH = 4, 16, 3
"""A stroke reaches REACH cells each way from its own."""
FIELDS = 4
"""What the network says of each cell: the cosine and sine of twice the forms' angle, the vigour, and the cover."""
_EDDY = 16


class Brush(BaseModel):
    """A painter's strokes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    length: float = 14
    width: float = 6
    """In pixels."""
    bend: float = 0.1
    taper: float = 2
    """0 is a block, and 2 an ellipse."""
    level: float = 0.05
    slant: float = 0.05
    swirl: float = 0.05
    scatter: float = 0.05
    """How hard a stroke is pulled from the forms: to the horizontal, to a rising diagonal, into eddies, at random."""
    light: float = 0.02
    warmth: float = 0.01
    tint: float = 0.005
    """How much strokes differ from each other: in lightness, from blue to yellow, and from green to red."""
    relief: float = 0.01
    ridges: float = 1.5
    """The depth of the marks of the bristles, and their number across a stroke."""
    rim: float = 0.01
    """How much darker a stroke is at its sides."""
    daring: float = 0.2
    """The largest difference in colour that a stroke will paint over."""
    fray: float = 1
    """How much light strokes break a contour, and dark ones thicken it."""

    def traits(self, factors: Tensor | None = None) -> Tensor:
        """Learnt `factors` move a trait by up to 30%, but never the size: a critic shrinks strokes to the cells."""
        traits = torch.tensor(list(self.model_dump().values()), dtype=torch.float32)
        if factors is None:
            return traits
        free = factors.new_tensor([name not in ("length", "width") for name in type(self).model_fields])
        return traits.to(factors.device) * 1.3 ** (free * (3 * factors).tanh())


def lay_strokes(drawing: Tensor, fields: Tensor, noise: Tensor, traits: Tensor) -> Tensor:
    """[batch, 4, H, W], [batch, FIELDS, H / CELL, W / CELL], [batch, 1, H, W] and `Brush.traits` -> a drawing."""
    brush = dict(zip(Brush.model_fields, traits.unbind(), strict=True))
    under, ink = drawing.contiguous().split([3, 1], 1)
    forms, vigor, cover = fields.split([2, 1, 1], 1)
    # Each draw is the mean over some cell, so that it changes little when a video's noise moves by a pixel.
    order = CELL * F.avg_pool2d(noise, CELL)
    light, warmth, tint, *scatter = (order.roll(shift, 3) for shift in (3, 7, 12, 18, 25))
    lean = torch.stack([brush["level"], -brush["slant"]])[:, None, None]
    course = forms + lean + brush["swirl"] * _eddies(order) + brush["scatter"] * torch.cat(scatter, 1)
    weights = (_turns(course) * (3 * order.clamp(-2.5, 2.5)).exp()).permute(0, 2, 3, 1)
    light, warmth, tint = brush["light"] * light, brush["warmth"] * warmth, brush["tint"] * tint
    varied = torch.cat([light + warmth + 2 * tint, light + 0.3 * warmth - tint, light - 2 * warmth], 1)
    colors = F.avg_pool2d(under, CELL) + vigor * varied
    shape, marks = _sprites(brush)
    total, relief = _laid(weights[:, None], shape), _laid((weights * vigor[:, 0, ..., None])[:, None], shape * marks)
    change = (_laid(weights[:, None] * colors[..., None], shape) + relief) / total - under
    # A stroke that strays over an edge, or over an eye, fades out there.
    strayed = change.square().sum(1, keepdim=True) / brush["daring"] ** 2
    cover, fray = (
        F.interpolate(x.contiguous(), scale_factor=CELL, mode="bilinear")
        for x in (cover.clamp(0, 1), brush["fray"] * vigor)
    )
    change = change * (cover / (1 + strayed.square()))
    return torch.cat([under + change, ink - fray * change[:, 1:2]], 1)


def _eddies(draws: Tensor) -> Tensor:
    """The direction of the level lines of a slowly rolling surface, as a doubled angle for each cell."""
    coarse = _EDDY * F.avg_pool2d(F.pad(draws, [0, _EDDY, 0, _EDDY]), _EDDY)
    surface = F.interpolate(coarse, scale_factor=_EDDY, mode="bicubic")[..., : draws.shape[2] + 1, : draws.shape[3] + 1]
    dx, dy = surface.diff(dim=3)[..., :-1, :], surface.diff(dim=2)[..., :-1] + 0.02
    return torch.cat([dy * dy - dx * dx, -2 * dx * dy], 1) / (dx * dx + dy * dy + 1e-5)


def _angles(like: Tensor) -> Tensor:
    """None is level or upright, where strokes would line up on the cells."""
    return ((torch.arange(TURNS, device=like.device) + 0.5) * math.pi / TURNS)[:, None, None]


def _turns(course: Tensor) -> Tensor:
    """[batch, 2, h, w] -> [batch, TURNS, h, w]: the share of each sprite, which is mostly the nearest one's."""
    cosine, sine = ((course + 1e-4) / length(course + 1e-4).clamp(min=1e-6)).split(1, 1)
    angles, least = 2 * _angles(course), math.cos(2 * math.pi / TURNS)
    return ((cosine * angles.cos() + sine * angles.sin() - least).relu() / (1 - least)).pow(3) + 1e-9


def _sprites(brush: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Each turn's shape and marks, [TURNS, side, side]."""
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
    """[batch, channels, h, w, TURNS] -> [batch, channels, H, W]: the sum of every cell's sprites.

    It is a transposed convolution, done as a plain one and a shuffle because that is several times faster.
    """
    side = 2 * REACH + 1
    kernel = sprites.view(TURNS, side, CELL, side, CELL).flip(1, 3).permute(2, 4, 0, 1, 3).flatten(0, 1)
    cells = F.conv2d(amounts.flatten(0, 1).permute(0, 3, 1, 2), kernel, padding=REACH)
    return F.pixel_shuffle(cells, CELL).float()[:, 0].unflatten(0, amounts.shape[:2])
