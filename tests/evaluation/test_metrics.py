from itertools import permutations, product

import numpy as np
import pytest
import torch
from scipy.linalg import sqrtm
from scipy.special import rel_entr, softmax
from skimage.metrics import structural_similarity

from mogao import MogaoError
from mogao.evaluation import metrics


def two_sets(ours, real, width):
    rng = np.random.default_rng(0)
    return [
        rng.normal(i, size=(count, width)) @ rng.normal(size=(width, width)) for i, count in enumerate((ours, real))
    ]


@pytest.mark.parametrize("sizes", [(300, 200, 12), (9, 70, 30), (2, 3, 5)], ids=str)
@pytest.mark.filterwarnings("ignore:Matrix is")
def test_fid_is_the_formula_with_scipys_matrix_root(sizes):
    x, y = two_sets(*sizes)
    a, b = np.cov(x.T), np.cov(y.T)
    expected = np.square(x.mean(0) - y.mean(0)).sum() + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert metrics.fid(torch.tensor(x), torch.tensor(y)) == pytest.approx(expected, rel=1e-6)
    assert 0 <= metrics.fid(torch.tensor(x), torch.tensor(x[::-1].copy())) < 1e-9


def test_kid_is_the_unbiased_estimate_pair_by_pair():
    x, y = two_sets(260, 7, 4)

    def mean(pairs):
        return np.mean([(a @ b / 4 + 1) ** 3 for a, b in pairs])

    expected = mean(permutations(x, 2)) + mean(permutations(y, 2)) - 2 * mean(product(x, y))
    assert metrics.kid(torch.tensor(x), torch.tensor(y)) == pytest.approx(expected)


@pytest.mark.parametrize("score", [metrics.fid, metrics.kid])
def test_one_picture_is_no_distribution(score):
    with pytest.raises(MogaoError, match="at least 2"):
        score(torch.ones(1, 4), torch.ones(5, 4))


def test_cfsd_in_row_blocks_is_the_divergence_of_the_whole_maps():
    features = torch.randn(2, 3, 8, 19, 21, generator=torch.Generator().manual_seed(0)).relu() * 5
    tokens = features.double().flatten(3).numpy() / 8
    content, output = softmax(tokens.swapaxes(2, 3) @ tokens, axis=3)
    np.testing.assert_allclose(metrics.cfsd(*features), rel_entr(content, output).sum((1, 2)), rtol=1e-4)


@pytest.mark.parametrize("noise", [0, 0.02, 0.5])
def test_ssim_is_scikit_images_with_the_papers_window(noise):
    rng = np.random.default_rng(0)
    a = rng.random((2, 3, 5, 6)).repeat(7, 2).repeat(8, 3)
    b = (a + noise * rng.normal(1, size=a.shape)).clip(0, 1)
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1, "channel_axis": 0}
    expected = [structural_similarity(x, y, **options) for x, y in zip(a, b, strict=True)]
    np.testing.assert_allclose(metrics.ssim(torch.tensor(a), torch.tensor(b)), expected, rtol=1e-9)
