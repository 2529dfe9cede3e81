import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from mogao.render.curves import TRACING, trace, trapped


def along(ring, count=8):
    """Points on each curve, by de Casteljau's construction."""
    points = np.stack([ring[:-1:3], ring[1::3], ring[2::3], ring[3::3]])[:, :, None]
    t = np.linspace(0, 1, count)[:, None]
    while len(points) > 1:
        points = (1 - t) * points[:-1] + t * points[1:]
    return points.reshape(-1, 2)


def test_an_annulus_is_a_few_curves_on_its_two_circles_and_a_speck_is_dropped():
    y, x = np.mgrid[:80, :100] + 0.5
    field = np.maximum(10 - np.abs(np.hypot(x - 55, y - 40) - 22), 0.7 - np.hypot(x - 5.5, y - 5.5))
    (shape,) = trace(field)
    for ring, radius in zip(shape, (32, 12), strict=True):
        assert np.array_equal(ring[0], ring[-1]) and len(ring) <= 1 + 3 * 10
        assert np.abs(np.hypot(*(along(ring) - (55, 40)).T) - radius).max() < TRACING.tolerance + 0.05


def test_nothing_and_everything():
    assert trace(-np.ones((5, 7))) == []
    ((ring,),) = trace(np.ones((5, 7)))
    x, y = along(ring).T
    assert ((x < 0) | (x > 7) | (y < 0) | (y > 5)).all()


@pytest.mark.parametrize("seed", range(4))
def test_curves_keep_to_the_border_of_any_smooth_field(seed):
    field = gaussian_filter(np.random.default_rng(seed).standard_normal((60, 70)), 3)
    x, y = np.concatenate([along(ring) for shape in trace(field) for ring in shape]).T - 0.5
    inside = (x > 0) & (x < 69) & (y > 0) & (y < 59)
    value, slope = (map_coordinates(z, [y[inside], x[inside]]) for z in (field, np.hypot(*np.gradient(field))))
    assert np.quantile(np.abs(value) / slope, 0.98) < 1.2 * TRACING.tolerance


@pytest.mark.parametrize("seed", range(4))
def test_trapped_shapes_laid_in_order_show_the_greatest_field_and_overlap(seed):
    fields = gaussian_filter(np.random.default_rng(seed).random((5, 40, 50)), (0, 3, 3)) ** 60
    laid = np.stack(list(trapped(fields / fields.sum(0)))) > 0
    assert np.array_equal(4 - laid[::-1].argmax(0), fields.argmax(0))
    assert laid.any(0).all() and 1.05 < laid.sum(0).mean() < 2
