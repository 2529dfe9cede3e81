import math

import numpy as np
import pytest
import torch
from skimage.feature import hessian_matrix, hessian_matrix_eigvals
from skimage.measure import label

from mogao.color.filters import blur
from mogao.render import contours, contours_fused
from mogao.render.contours import crest, ink_contours, line_logits

Y, X = torch.meshgrid(torch.arange(96.0) - 47.3, torch.arange(96.0) - 47.6, indexing="ij")
WIDTH = torch.ones(1, 1, 24, 24)


def believed(distance, peak=0.7, spread=1.2):
    """The ink of a network that is this sure of a line, and this unsure of its place."""
    logits = (peak * (-distance.square() / (2 * spread**2)).exp() + 0.005).logit()
    zero = line_logits(torch.tensor(0.0))
    return ((logits - zero) / (line_logits(torch.tensor(1.0)) - zero))[None, None]


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 140])
def test_the_crest_of_a_parabolic_ridge_is_found_exactly(degrees):
    across = X * math.cos(math.radians(degrees)) + Y * math.sin(math.radians(degrees))
    distance, curvature = (x[0, 0, 1:-1, 1:-1] for x in crest((-0.1 * across.double().square())[None, None]))
    torch.testing.assert_close(distance, across.double().abs()[1:-1, 1:-1], atol=1e-2, rtol=1e-2)
    torch.testing.assert_close(curvature, torch.full_like(curvature, 0.2), atol=1e-3, rtol=0)


def test_the_curvature_is_the_hessians_as_scikit_image_finds_it():
    ridge = blur(torch.randn(1, 1, 64, 64, generator=torch.Generator().manual_seed(0)).double(), 4.0)
    hessian = hessian_matrix(ridge[0, 0].numpy(), 0.01, use_gaussian_derivatives=False)
    larger, smaller = (x[4:-4, 4:-4] for x in hessian_matrix_eigvals(hessian))
    concave = larger < -0.002
    np.testing.assert_allclose(
        crest(ridge)[1][0, 0, 4:-4, 4:-4][concave], -smaller[concave], atol=-0.15 * smaller.min()
    )


@pytest.mark.parametrize(("peak", "spread"), [(0.9, 1.0), (0.6, 1.5), (0.45, 3.0)])
def test_a_ring_gets_one_closed_line_of_the_same_width_however_unsure_the_network_is(peak, spread):
    off = torch.hypot(X, Y) - 30
    line = ink_contours(believed(off, peak, spread), WIDTH)[0, 0] > 0
    assert off[line].abs().max() < 1.6
    assert label(~line.numpy(), connectivity=1).max() == 2
    assert line.sum() / (2 * math.pi * 30) == pytest.approx(2, rel=0.3)


def test_a_line_tapers_away_as_the_belief_fades():
    ink = ink_contours(believed(Y, torch.linspace(0.8, 0, 96)), WIDTH)
    widths = (torch.nn.functional.interpolate(ink, scale_factor=(8, 1), mode="bilinear")[0, 0] > 0).sum(0) / 8
    assert widths.diff().max() <= 0 and len(widths.unique()) > 5 and widths[88] == 0


def test_an_even_belief_draws_nothing():
    assert ink_contours(torch.ones(1, 1, 96, 96), WIDTH).max() < -0.3


@pytest.mark.parametrize(("height", "width"), [(8, 8), (40, 104), (96, 24)])
def test_the_fused_back_end_agrees_with_the_reference(height, width):
    generator = torch.Generator().manual_seed(height)
    shapes = (4, 1), (3, 1), (1, 4), (2, 8)
    planes, photo, half_width, person = (
        torch.rand(2, channels, height // cell, width // cell, generator=generator) for channels, cell in shapes
    )
    planes[:, 3:] = 3 * blur(planes[:, 3:] - 0.5, 1.5)
    fused, reference = (x.draw_contours(planes, photo, half_width, person) for x in (contours_fused, contours))
    torch.testing.assert_close(fused, reference, atol=5e-3, rtol=0)
