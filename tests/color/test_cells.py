import numpy as np
from scipy.spatial.distance import cdist

from mogao.color.cells import split_into_cells, squared_distances

COLORS = np.random.default_rng(0).normal(50, 5, (5000, 3))


def test_cells_keep_the_mean_and_a_rare_pigment():
    colors = np.vstack([COLORS, np.tile([40, 90, 80], (10, 1))])
    cells = split_into_cells(colors, 32)
    assert len(cells.colors) == 32
    np.testing.assert_allclose(cells.shares @ cells.colors, colors.mean(axis=0))
    assert cdist([[40, 90, 80]], cells.colors).min() < 5


def test_one_flat_color_is_one_cell():
    assert split_into_cells(np.full((99, 3), 0.1), 32).shares.tolist() == [1]


def test_distances_agree_with_scipy():
    np.testing.assert_allclose(squared_distances(COLORS[:9], COLORS), cdist(COLORS[:9], COLORS) ** 2, atol=1e-8)
