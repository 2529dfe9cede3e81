import numpy as np
import torch
from scipy.spatial.distance import cdist

from mogao.training.objectives.perceptual_losses import (
    content_distance,
    nearest_distance,
    rms_normalized,
    texture_distance,
)


def features(seed):
    return torch.rand(2, 12, 8, 8, generator=torch.Generator().manual_seed(seed)) * 4


def test_the_nearest_distance_is_scipys_cosine_both_ways():
    made, real = features(0), features(1)
    for found, *both in zip(nearest_distance(made, real), made, real, strict=True):
        apart = cdist(*((x.flatten(1).T - x.mean((1, 2))).numpy() for x in both), "cosine")
        np.testing.assert_allclose(found, 0.6 * apart.min(1).mean() + 0.4 * apart.min(0).mean(), atol=1e-3)


def test_texture_knows_no_place_and_counts_contrast_only_when_asked():
    x, asked = features(0), torch.tensor([0.0, 1.0])
    assert texture_distance(x.flip(2).mT, x, asked).max() < 1e-5
    np.testing.assert_allclose(texture_distance(2 * x, x, asked), [0, np.log(2)], atol=1e-3)
    assert texture_distance(x.square(), x, asked).min() > 0.05


def test_content_counts_only_where_it_has_weight():
    photo, weight = rms_normalized(features(0)), torch.zeros(2, 1, 32, 32)
    made = torch.cat([photo[:, :, :4], -photo[:, :, 4:]], 2)
    weight[0, :, :16], weight[1, :, 16:] = 3, 5
    np.testing.assert_allclose(content_distance(made, photo, weight), [0, 4], atol=1e-3)
