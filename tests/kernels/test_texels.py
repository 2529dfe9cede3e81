import numpy as np
import pytest
from numba import njit
from scipy.ndimage import map_coordinates

from mogao.kernels.simd import LANES, load, store
from mogao.kernels.texels import interpolate_lanes, store_pixels


@njit
def sample(array, places, along, between):
    y, x = load(places, 0), load(places, LANES)
    row, column, width = y.floor(), x.floor(), array.shape[1]
    for channel, found in enumerate(interpolate_lanes(array, row, width, column, (), (x - column,))):
        store(along, channel * LANES, found)
    for channel, found in enumerate(interpolate_lanes(array, row, width, column, (width,), (y - row, x - column))):
        store(between, channel * LANES, found)


@njit
def write(out, count, planes):
    store_pixels(out, 1, count, (load(planes, 0), load(planes, LANES), load(planes, 2 * LANES)))


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_lanes_are_interpolated_as_scipy_does_whether_scattered_or_in_a_run(dtype):
    rng = np.random.default_rng(0)
    array, made = rng.integers(-127, 128, (9, 30, 4)).astype(dtype), np.empty((2, 4, LANES), np.float32)
    shares = rng.random((2, LANES), np.float32)
    for corners in rng.integers(0, [[8], [29]], (2, LANES)), [np.full(LANES, 3), np.arange(LANES) + 13]:
        y, x = places = shares + np.float32(corners)
        sample(array, places, *made)
        wanted = [[map_coordinates(p, (rows, x), float, 1) for p in array.transpose(2, 0, 1)] for rows in (y // 1, y)]
        np.testing.assert_allclose(made, wanted, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_only_the_counted_pixels_are_stored(dtype):
    planes = np.random.default_rng(0).uniform(1, 255, (3, LANES)).astype(np.float32)
    for count in 1, 15, 16, 40:
        out, wanted = np.zeros((2, 20, 3), dtype)
        write(out, count, planes)
        wanted[1 : 1 + min(count, LANES)] = planes.T[:count]
        assert np.array_equal(out, wanted)
