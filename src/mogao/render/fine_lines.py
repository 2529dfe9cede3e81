"""Long, fine lines along the soft forms of a drawing, such as clouds, folds and hills.

A small network places such a line too uncertainly, and draws it faint and broken. So it only says how much line is
wanted, and the line itself runs where the lightness of its shapes is steepest, which is a curve without ends.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, slopes
from mogao.layers.basic import doubled
from mogao.models.network import CELL

SOFTNESS = 1.6
"""The blur, at half size, of the forms that are traced."""
_NARROWNESS = 2.2
"""How fast the ink falls off with the squared distance from the curve."""


def forms(shapes: Tensor) -> tuple[Tensor, Tensor]:
    """RGB, or a drawing's planes, -> at half size, a soft lightness in which red counts most, and how it bends."""
    shares = shapes.new_tensor([0.6, 0.3, 0.1, 0][: shapes.shape[1]])[None, :, None, None].repeat(1, 1, 2, 2) / 4
    light = blur(F.conv2d(shapes, shares, stride=2).clamp(min=0).add(0.05).sqrt(), SOFTNESS)
    return light, light - blur(light, SOFTNESS)


def trace_fine_lines(planes: Tensor, wanted: Tensor) -> Tensor:
    """A drawing's ink, [batch, 1, H, W], with lines in the cells where `wanted` is over a half."""
    with torch.autocast(planes.device.type, enabled=False):
        _, bend = forms(planes.detach())
    dx, dy = slopes(bend)
    distance = doubled((bend * (dx * dx + dy * dy + 1e-12).rsqrt()).clamp(-2, 2))
    height = F.interpolate(wanted.clamp(max=1) - 0.5, scale_factor=CELL, mode="bilinear")
    return torch.maximum(planes[:, 3:], height.addcmul_(distance, distance, value=-_NARROWNESS))
