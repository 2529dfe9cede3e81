import numpy as np
from scipy.spatial.distance import cdist

from mogao.color.clusters import cluster_colors, squared_distances

COLORS = np.random.default_rng(0).normal(50, 5, (5000, 3))


def test_clusters_keep_the_mean_and_a_rare_pigment():
    colors = np.vstack([COLORS, np.tile([40, 90, 80], (10, 1))])
    clusters = cluster_colors(colors, 32)
    assert len(clusters.colors) == 32
    np.testing.assert_allclose(clusters.shares @ clusters.colors, colors.mean(axis=0))
    assert cdist([[40, 90, 80]], clusters.colors).min() < 5


def test_one_flat_color_is_one_cluster():
    assert cluster_colors(np.full((99, 3), 0.1), 32).shares.tolist() == [1]


def test_distances_agree_with_scipy():
    np.testing.assert_allclose(squared_distances(COLORS[:9], COLORS), cdist(COLORS[:9], COLORS) ** 2, atol=1e-8)
