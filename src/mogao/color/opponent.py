"""Opponent colours: luma, blue less luma, and red less luma. Colours are columns here, [3, count]."""

import torch
from torch import Tensor

from mogao.color.filters import LUMA

# A FloatTensor is float32 and on the CPU, whatever defaults the importing program has set.
TO_OPPONENT = torch.FloatTensor([LUMA, (0, 0, 1), (1, 0, 0)]) - torch.FloatTensor([(0, 0, 0), LUMA, LUMA])
TO_RGB = TO_OPPONENT.inverse()
IMPORTANCE = torch.FloatTensor([[1.0], [1.1], [1.4]])
"""How much each axis counts in a distance between colours."""


def to_opponent(rgb: Tensor) -> Tensor:
    """For pictures, [batch, 3, H, W]."""
    return (TO_OPPONENT.to(rgb.device) @ rgb.flatten(2)).view(rgb.shape)


def nearness(points: Tensor, centers: Tensor) -> Tensor:
    """[centres, points]: minus the squared distance, but for a term that is the same for all centres."""
    return 2 * centers.T @ points - centers.square().sum(0)[:, None]


def soft_assignment(logits: Tensor) -> Tensor:
    """A softmax over the centres, with a floor that keeps out denormal numbers, which are slow."""
    return (logits - logits.amax(0)).clamp(min=-30).softmax(0)


def weighted_moments(points: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and the variance of each row."""
    mean = points @ weights[:, None]
    return mean, (points - mean).square() @ weights[:, None]
