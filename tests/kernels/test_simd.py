import numpy as np
from numba import njit

from mogao.kernels.simd import LANES, absolute, exp2m1, load, store, total, where_less


@njit
def everything(x, y, out, sums):
    for i in range(0, len(x), LANES):
        a, b = load(x, i), load(y, i)
        for row, value in enumerate((exp2m1(a), (2 - a) / -b * 3, where_less(a, b, 1, b))):
            store(out, row * len(x) + i, value)
        sums[i // LANES] = total(absolute(a))


def test_vectors_agree_with_numpy():
    magnitudes = np.geomspace(1e-12, 59, 400)
    x = np.concatenate([magnitudes, -magnitudes]).astype(np.float32)
    y = np.random.default_rng(0).normal(size=len(x)).astype(np.float32)
    out, sums = np.empty((3, len(x)), np.float32), np.empty(len(x) // LANES)
    everything(x, y, out, sums)
    a = x.astype(float)
    np.testing.assert_allclose(out, [np.expm1(a * np.log(2)), (2 - a) / -y * 3, np.where(a < y, 1, y)], rtol=1e-6)
    np.testing.assert_allclose(sums, abs(a).reshape(-1, LANES).sum(1), rtol=1e-6)
