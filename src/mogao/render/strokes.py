"""Laying a style's stroke texture on a drawing, turned to follow its forms. This is the reference back end.

The texture is laid at a few fixed angles, and each pixel takes the two that are nearest to its orientation. So a mark
is never stretched, and stays in its place when the orientation changes a little.
"""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import luma
from mogao.models.network import CELL
from mogao.render.finish import sample_bilinear
from mogao.render.stroke_texture import TEXTURE_SIDE, TEXTURE_SOURCE_SIDE
from mogao.render.wall import IDENTITY, Similarity

TURNS = 8
TURN_SHIFT = 97 + 53j
"""Each turn starts this much further on in the texture, so that no two show the same marks."""


class Strokes(NamedTuple):
    """The numbers that both back ends share."""

    level: float = 0.1  # the pull to the horizontal, which decides where there are no forms
    crossfade: float = 0.4  # the share of the angle between two turns over which one fades into the next
    bold_from: float = 0.525  # Above this strength the quiet marks give way to bold ones,
    bold_span: float = 0.5  # and this much higher, they have.
    least_bold: float = 0.15
    least_opacity: float = 0.25
    on_black: float = 0.4  # how much of a mark shows on black; lighter shapes add their luma
    least_scale: float = 0.7  # Marks keep their proportion to the picture, within these scales.
    most_scale: float = 1.7


STROKES = Strokes()


def texture_scale(height: int, width: int, brush: float) -> Tensor:
    """The texture's pixels to one of a drawing this large."""
    scale = TEXTURE_SOURCE_SIDE / brush / torch.scalar_tensor(height * width).sqrt()
    return scale.clamp(STROKES.least_scale, STROKES.most_scale)


def lay_stroke_texture(
    planes: Tensor, stroke_map: Tensor, texture: Tensor, scale: Tensor, placement: Similarity = IDENTITY
) -> Tensor:
    """A `Drawing`'s planes and stroke map, and a texture for each -> planes. Those given may be overwritten."""
    cosine, sine, strength, opacity = F.interpolate(stroke_map, scale_factor=CELL, mode="bilinear").split(1, 1)
    cosine, sine = Similarity(placement.tilt)(cosine + STROKES.level, sine)
    lean = sine / (cosine.abs() + sine.abs() + 1e-6)
    turn = TURNS / 4 * torch.where(cosine < 0, 2 - lean, lean + 4)  # as the angle does, with no arctangent
    later = ((turn - turn.floor() - 0.5) / STROKES.crossfade + 0.5).clamp(0, 1)
    rows, columns = (torch.arange(side, device=planes.device) for side in planes.shape[2:])
    x, y = (scale * along for along in placement(columns, rows[:, None]))

    def turned(number: Tensor) -> Tensor:
        number = number - TURNS * (number / TURNS).floor()
        c, s = (math.pi / TURNS * number).cos(), (math.pi / TURNS * number).sin()
        place = torch.cat([c * x + s * y + TURN_SHIFT.real * number, c * y - s * x + TURN_SHIFT.imag * number], 1)
        return sample_bilinear(texture.permute(0, 3, 1, 2), place - TEXTURE_SIDE * (place / TEXTURE_SIDE).floor())

    # Unrelated marks partly cancel, so a mixture is brought back to the contrast of one.
    both = turned(turn.floor()).lerp(turned(turn.floor() + 1), later) / (1 - 2 * later * (1 - later)).sqrt()
    bold = ((strength - STROKES.bold_from) / STROKES.bold_span).clamp(STROKES.least_bold, 1.0)
    color, ink = planes.split([3, 1], 1)
    opacity = STROKES.least_opacity + (1 - STROKES.least_opacity) * opacity.clamp(0, 1)
    shown = opacity * (luma(color) + STROKES.on_black).clamp(max=1)
    return torch.cat([color + shown * both[:, 3:].lerp(both[:, :3], bold), ink], 1)
