"""Long, fine lines along the soft forms of a drawing, such as clouds, folds and hills.

A small network places such a line too uncertainly, and draws it faint and broken. So it only says how much line is
wanted, and the line itself runs where the lightness of its shapes is steepest, which is a curve without ends.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, slopes
from mogao.layers.basic import doubled
from mogao.layers.brush import CELL

SOFTNESS = 1.6
"""The blur, at half size, of the forms that are traced."""


def forms(shapes: Tensor) -> tuple[Tensor, Tensor]:
    """RGB, or a drawing, -> at half size, a soft lightness in which red counts most, and how it bends."""
    shares = shapes.new_tensor([0.6, 0.3, 0.1, 0][: shapes.shape[1]])[None, :, None, None].repeat(1, 1, 2, 2) / 4
    light = blur(F.conv2d(shapes, shares, stride=2).clamp(min=0).add(0.05).sqrt(), SOFTNESS)
    return light, light - blur(light, SOFTNESS)


def traced(drawing: Tensor, wanted: Tensor) -> Tensor:
    """The drawing's ink, [batch, 1, H, W], with lines in the cells where `wanted` is over a half."""
    with torch.autocast(drawing.device.type, enabled=False):
        _, bend = forms(drawing.detach())
    dx, dy = slopes(bend)
    distance = doubled((bend * (dx * dx + dy * dy + 1e-12).rsqrt()).clamp(-2, 2))
    height = F.interpolate(wanted.clamp(max=1) - 0.5, scale_factor=CELL, mode="bilinear")
    return torch.maximum(drawing[:, 3:], height.addcmul_(distance, distance, value=-2.2))
