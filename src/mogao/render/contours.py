"""An even line along the crest of a network's belief that there is one.

A network that is unsure where a line lies draws a low, wide ridge. Its crest is still one smooth curve.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur
from mogao.models.network import CELL


class Contours(NamedTuple):
    """How a ridge of logits becomes a line. Lengths are in pixels of the drawing."""

    smoothing: float = 1.4
    faintest: float = -2.0  # A line ends where the logit falls to this,
    taper: float = 1.6  # and has its full width this much higher.
    least_curvature: float = 0.02  # A flatter ridge has no crest.
    skin_thinning: float = 0.22  # A line inside a face is finer by this share, or the sitter looks old.
    likeness: float = 0.35  # the share of the photo that is kept in skin and hair, for a small face's features
    hair_warmth: float = 0.04  # the red that is added to hair, so that it takes no green pigment
    margin: int = 3  # The line runs straight on through this border, where the network sees its own padding.
    slope: float = 0.5  # of the ink's field, across the edge of a line


CONTOURS = Contours()
LOGITS = 16, -2.5
"""The scale lets one head give both colours and logits, and the offset starts it with few lines."""


def line_logits(ink: Tensor) -> Tensor:
    return LOGITS[0] * ink + LOGITS[1]


def crest(ridge: Tensor) -> tuple[Tensor, Tensor]:
    """[batch, 1, H, W] -> each pixel's distance from the crest, and the curvature across it (Steger, 1998)."""
    padded = F.pad(ridge, [1] * 4, "replicate")
    left, right, up, down = padded[..., 1:-1, :-2], padded[..., 1:-1, 2:], padded[..., :-2, 1:-1], padded[..., 2:, 1:-1]
    across = (padded[..., 2:] - padded[..., :-2]) / 2
    dx, dy, dxy = across[..., 1:-1, :], (down - up) / 2, (across[..., 2:, :] - across[..., :-2, :]) / 2
    mean, skew = (left + right + up + down) / 2 - 2 * ridge, (left + right - up - down) / 2
    spread = (skew * skew + dxy * dxy + 1e-12).sqrt()
    # The slope along the Hessian's steepest direction, with no eigenvector worked out.
    slope = (dx * dx + dy * dy - (skew * (dx * dx - dy * dy) + 2 * dxy * dx * dy) / spread) / 2
    curvature = torch.minimum(spread - mean, -4 * mean)  # The second leaves out the hollow flanks of a ridge.
    return slope.clamp(min=1e-20).sqrt() / curvature.clamp(min=1e-6), curvature


def draw_contours(planes: Tensor, photo: Tensor, half_width: Tensor, person: Tensor) -> Tensor:
    """The reference back end. `person` is a coarse map of the photo's share in the colours, and of the red to add."""
    likeness, warmth = F.interpolate(person, scale_factor=2 * CELL, mode="bilinear").split(1, 1)
    color = planes[:, :3].lerp(photo, likeness)
    return torch.cat([color[:, :1] + warmth, color[:, 1:], ink_contours(planes[:, 3:], half_width)], 1)


def ink_contours(ink: Tensor, width: Tensor) -> Tensor:
    """A `Drawing`'s ink, and line width -> a field of ink, which is above 0 on the line."""
    half_width, margin = F.interpolate(width, scale_factor=CELL, mode="bilinear"), CONTOURS.margin
    ridge = blur(line_logits(ink), CONTOURS.smoothing)
    distance, curvature = crest(ridge)
    height = ridge + curvature * distance.clamp(max=2).square() / 2
    full = (
        ((height - CONTOURS.faintest) / CONTOURS.taper).minimum(curvature / CONTOURS.least_curvature - 1).clamp(-1, 1)
    )
    field = CONTOURS.slope * ((half_width + 0.5) * full - 0.5 - distance).clamp(min=-2)
    return F.pad(field[..., margin:-margin, margin:-margin], [margin] * 4, "replicate")
