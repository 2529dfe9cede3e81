"""Laying a swatch on a drawing, turned to follow its forms. This is the plain form, for export and tests;
`marks_fused.py` is the fast one.

The swatch is laid at TURNS fixed angles, and each pixel takes the two that are nearest to its course. So a mark is
never stretched, and stays in its place when the course changes a little.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import luma
from mogao.layers.brush import CELL
from mogao.render.reference import sampled
from mogao.render.stroke_texture import PICTURE, SIDE

TURNS = 8
LEVEL = 0.1
"""The pull to the horizontal, which decides where there are no forms."""
SHIFTS = (97, 53)
"""Each turn starts at another place in the swatch."""


def mark_fineness(height: int, width: int, brush: float) -> Tensor:
    """The swatch's pixels to one of a drawing this large. Marks keep their proportion to the picture, within limits."""
    return (PICTURE / brush / torch.scalar_tensor(height * width).sqrt()).clamp(0.7, 1.7)


def lay_marks(drawing: Tensor, fields: Tensor, swatch: Tensor, fineness: Tensor) -> Tensor:
    """[batch, 4, H, W], `layers.brush.FIELDS` for its cells, and `make_swatch`'s tile for each -> a drawing."""
    cosine, sine, vigor, cover = F.interpolate(fields, scale_factor=CELL, mode="bilinear").split(1, 1)
    cosine = cosine + LEVEL
    lean = sine / (cosine.abs() + sine.abs() + 1e-6)
    turn = TURNS / 4 * torch.where(cosine < 0, 2 - lean, lean + 4)  # as the angle does, with no arctangent
    later = (2.5 * (turn - turn.floor()) - 0.75).clamp(0, 1)
    rows, columns = (fineness * torch.arange(side, device=drawing.device) for side in drawing.shape[2:])
    rows = rows[:, None]

    def turned(number: Tensor) -> Tensor:
        number = number - TURNS * (number / TURNS).floor()
        c, s = (math.pi / TURNS * number).cos(), (math.pi / TURNS * number).sin()
        place = torch.cat([c * columns + s * rows + SHIFTS[0] * number, c * rows - s * columns + SHIFTS[1] * number], 1)
        return sampled(swatch.permute(0, 3, 1, 2), place - SIDE * (place / SIDE).floor())

    # Unrelated marks partly cancel, so a mixture is brought back to the contrast of one.
    both = turned(turn.floor()).lerp(turned(turn.floor() + 1), later) / (1 - 2 * later * (1 - later)).sqrt()
    bold = (2.0 * vigor - 1.05).clamp(0.15, 1.0)
    shapes, ink = drawing.split([3, 1], 1)
    shown = (0.25 + 0.75 * cover.clamp(0, 1)) * (luma(shapes) + 0.4).clamp(max=1)
    return torch.cat([shapes + shown * both[:, 3:].lerp(both[:, :3], bold), ink], 1)
