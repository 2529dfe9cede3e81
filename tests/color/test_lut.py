import numpy as np
import pytest

from mogao.color.lut import identity, look_up


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_an_affine_table_is_exact_and_alpha_passes_through(dtype):
    white = np.iinfo(dtype).max
    pixels = np.random.default_rng(0).integers(0, white, (50, 50, 4), dtype, endpoint=True)
    np.testing.assert_array_equal(look_up(identity(33), pixels), pixels)
    expected = np.dstack([white - pixels[..., 2::-1], pixels[..., 3]])
    np.testing.assert_array_equal(look_up(1 - identity(7)[..., ::-1], pixels), expected)


def test_floats_outside_the_table_take_its_edge():
    np.testing.assert_allclose(look_up(identity(3), np.array([[-0.2, 0.3, 1.2]])), [[0, 0.3, 1]], atol=1e-6)
