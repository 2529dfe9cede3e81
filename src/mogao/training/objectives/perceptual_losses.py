"""Distances between pictures, from VGG's features of them. Each gives one number for each picture in the batch."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.layers.basic import moments


def rms_normalized(features: Tensor) -> Tensor:
    """Each place's features with a mean square of 1."""
    with torch.autocast(features.device.type, enabled=False):
        norm = torch.linalg.vector_norm(features, dim=1, keepdim=True, dtype=torch.float32)
    return features * (norm.square() / features.shape[1] + 1e-4).rsqrt().to(features.dtype)


def content_distance(made: Tensor, photo: Tensor, weight: Tensor) -> Tensor:
    """Between `rms_normalized` features, with a `weight` for each place, at any size."""
    weight = F.adaptive_avg_pool2d(weight, made.shape[-1])
    return ((made - photo).square().mean(1, keepdim=True) * weight).mean((1, 2, 3)) / weight.mean((1, 2, 3))


def texture_distance(made: Tensor, real: Tensor, contrast: Tensor) -> Tensor:
    """Between the channels' means and deviations. `contrast`, for each picture, is how much their strength counts."""
    ours, theirs = moments(made), moments(real)
    strength = (ours.norm(dim=1) / theirs.norm(dim=1)).log().abs()
    return (F.normalize(ours) - F.normalize(theirs)).norm(dim=1) + contrast * strength


def nearest_distance(made: Tensor, real: Tensor) -> Tensor:
    """From each place to the most like it in the other picture, both ways (Kolkin et al., 2019).

    So a sky is compared with the calm parts of a style, and not with all of it.
    """
    ours, theirs = (rms_normalized(x - x.mean((2, 3), keepdim=True)) for x in (made, real))
    step = max(ours.shape[2] // 32, 1)
    similarity = ours[..., ::step, ::step].flatten(2).mT @ theirs.flatten(2)
    best = [similarity.max(axis).values.float().mean(1) / ours.shape[1] for axis in (2, 1)]
    return 1 - 0.6 * best[0] - 0.4 * best[1]
