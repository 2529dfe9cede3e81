"""Where a painter's strokes and fine lines go, found without learning. A training target only."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, length, slopes, structure
from mogao.models.network import CELL
from mogao.render.fine_lines import forms
from mogao.training.targets.draft import perceived, ruddy, skin


def stroke_map(photo: Tensor, flat: Tensor) -> Tensor:
    """A `Drawing`'s stroke map for a photo and its flattened shapes, each [batch, 3, H, W]."""
    tensor = F.avg_pool2d(structure(*slopes(perceived(F.avg_pool2d(torch.lerp(photo, flat, 0.5), 2)))), CELL // 2)
    near, far = blur(tensor, 0.8), blur(tensor, 2.5)
    both = near + 2 * far
    orientation = both[:, :2] / (both[:, 2:] + 3e-4)
    # Strokes are bold in grass and foliage, quiet in a clear sky or on a cheek, and keep off small, strong features.
    busy = blur(F.avg_pool2d(length(perceived(photo) - perceived(flat)), CELL), 2.0)
    face = skin(F.avg_pool2d(flat, CELL), 1.5) * (1.6 - busy / 0.05).clamp(0.4, 1)
    face = face * ruddy(F.avg_pool2d(flat[:, :1] - flat[:, 1:2], CELL))
    strength = 0.55 + 0.65 * (busy / 0.03).tanh() * (1 - 0.8 * face)
    feature = (near[:, 2:] - 0.6 * length(near[:, :2])).sqrt() / (0.03 + 0.9 * busy)
    return torch.cat([orientation, strength, (1.7 - (1.1 + 2 * face) * feature).clamp(0.1, 1)], 1)


def fine_lines(flat: Tensor, contours: Tensor) -> Tensor:
    """Where fine lines should go, 0 to 1 for each cell: on long soft forms with no contour, and not on skin."""
    (across, down), (dx, dy) = map(slopes, forms(flat))
    # On an even gradient the bend is all noise, and its zeros wander. On a form it is steep, and runs one way.
    steep = (dx * across + dy * down).clamp(min=0) / (torch.hypot(across, down) + 1e-5)
    tensor = blur(structure(dx, dy) / (torch.hypot(dx, dy) + 1e-5), 2.5)
    agreement = length(tensor[:, :2]) / (tensor[:, 2:] + 1e-6)
    importance = steep * agreement / (0.0011 + 0.35 * blur(steep, 3.5)) * (1 - 0.85 * skin(F.avg_pool2d(flat, 2), 3.0))
    free = (1 - 2.5 * blur(F.avg_pool2d(contours, 2), 1.0)).clamp(0, 1)
    return (1.9 * F.avg_pool2d(blur(importance * free, 1.0), CELL // 2)).clamp(max=1)
