"""Where a network may not do as the real pictures would have it: in a sky, on a face and at the border.

Left alone it stamps a mural's ribbons on a clear sky, flicks in stray pigments, and draws a frame.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, length, luma
from mogao.training.targets.draft import perceived, ruddy, skin

BLOCK = 8
"""Masks have one value for each block of this many pixels squared."""


def calm(photo: Tensor) -> Tensor:
    """1 in the blocks where a photo has no forms, as in a clear sky, and 0 where it has."""
    seen = perceived(F.avg_pool2d(photo, 2))
    detail = F.avg_pool2d(length(seen - blur(seen, 1.5)), BLOCK // 2)
    # A wide calm area reaches right up to its subject. A gap there would fill with a halo of marks.
    wide = F.max_pool2d((0.014 - blur(detail, 1.0)) / 0.009, 5, 1, 2)
    return torch.minimum(wide, (0.02 - detail) / 0.012).clamp(0, 1)


def face(photo: Tensor) -> Tensor:
    """How much each block may be part of a face."""
    small = F.avg_pool2d(photo, BLOCK)
    return skin(small, 1.0) * ruddy(blur(small[:, :1] - small[:, 1:2], 1.0))


def enlarged(mask: Tensor) -> Tensor:
    return F.interpolate(mask, scale_factor=BLOCK, mode="bilinear")


def inside(like: Tensor, margin: int) -> Tensor:
    """[1, 1, H, W]: 0 within `margin` pixels of the border, and 1 elsewhere."""
    return F.pad(like.new_ones(1, 1, like.shape[2] - 2 * margin, like.shape[3] - 2 * margin), [margin] * 4)


def stray_color(change: Tensor) -> Tensor:
    """Squared, since an absolute error is least for a few loud marks."""
    return (change - luma(change)).square().mean(1, keepdim=True)


def wash(change: Tensor) -> Tensor:
    return enlarged(blur(F.avg_pool2d(change, BLOCK), 2.0))


def marks(change: Tensor) -> Tensor:
    """The power of all in a change that is not a wash, and a good deal more for a loud mark than for a grain."""
    power = (change - wash(change)).square().mean(1, keepdim=True)
    return power + 300 * power.square().clamp(max=1e-3)


def unsteadiness(drawing: Tensor, twin: Tensor, shift: tuple[int, int]) -> Tensor:
    """How far the drawing of a rolled photo is from the rolled drawing, away from the seam.

    A lattice, a frame or a mark that would flicker in a pan all belong to the place, and not to the photo.
    """
    drawing, twin = (torch.cat([x[:, :3], x[:, 3:].clamp(-0.3, 0.3)], 1) for x in (drawing, twin))
    weight = inside(twin, twin.shape[2] // 12).roll(shift, (2, 3)) * (4 - 3 * inside(twin, 6))
    return ((drawing.roll(shift, (2, 3)) - twin).abs() * weight).mean()
