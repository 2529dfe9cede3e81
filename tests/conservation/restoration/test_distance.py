import numpy as np
import pytest
from scipy import ndimage

from mogao.conservation.restoration.distance import distance_from


@pytest.mark.parametrize("seed", range(8))
def test_it_is_the_euclidean_distance_or_a_little_more(seed):
    rng = np.random.default_rng(seed)
    known = rng.random(rng.integers(1, 70, 2)) < 0.01
    known.flat[rng.integers(known.size)] = True
    exact, ours = ndimage.distance_transform_edt(~known), distance_from(known)
    assert (exact <= ours + 1e-4).all() and (ours <= 1.083 * exact).all()
