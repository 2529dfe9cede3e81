"""The losses of Dh-Mamba's §3.6 and §4.5.3. Each is a mean over the batch, in float32 whatever the autocast."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.hsv import to_hsv
from mogao.evaluation.metrics import gram, gram_loss


def gram_distance(made: Sequence[Tensor], wanted: Sequence[Tensor]) -> Tensor:
    """Eq 17 or Eq 18, from the features of each layer or band."""
    return gram_loss([gram(x) for x in made], [gram(x) for x in wanted])


def haar_details(x: Tensor) -> list[Tensor]:
    """The LH, HL and HH bands of the orthonormal Haar transform."""
    a, b, c, d = F.pixel_unshuffle(x, 2).unflatten(1, (-1, 4)).unbind(2)
    return [(a + b - c - d) / 2, (a - b + c - d) / 2, (a - b - c + d) / 2]


def total_variation(x: Tensor) -> Tensor:
    return x.diff(dim=2).abs().mean() + x.diff(dim=3).abs().mean()


def stray_response(without: Tensor, with_branch: Tensor, branch: int) -> Tensor:
    """The share of a branch's effect on hue, saturation and value that falls outside its own channel.

    A share, because the off-diagonal responses alone are least for a branch that does nothing.
    """
    (h0, s0, v0), (h1, s1, v1) = (to_hsv(rgb.clamp(0.02, 1)) for rgb in (without, with_branch))
    turn = h1 - h0
    colored = (torch.minimum(s0 * v0, s1 * v1).detach() * 20).clamp(max=1)  # hue is noise near grey
    responses = torch.stack([colored * (turn - turn.round()), s1 - s0, v1 - v0], 1).abs().mean((2, 3))
    total = responses.sum(1)
    return ((total - responses[:, branch]) / (total + 0.01)).mean()
