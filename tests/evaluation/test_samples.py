import numpy as np
import pytest

from mogao.evaluation.samples import real_crops, square
from mogao.media.arrays import as_picture
from mogao.media.folders import spread


def test_the_central_square_is_cut_and_not_squeezed():
    pixels = np.random.default_rng(0).integers(256, size=(32, 72, 3), dtype=np.uint8)
    np.testing.assert_array_equal(square(as_picture(pixels), 32), pixels[:, 20:52])


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000, 4), (533, 801, 3), (33, 31, 2)], ids=str)
def test_any_picture_gives_squares_of_its_colour(shape):
    picture = as_picture(np.full(shape, 257 * 200, np.uint16))
    for pixels in (square(picture, 32), *real_crops([picture], 32)):
        np.testing.assert_array_equal(pixels, np.full((32, 32, 3), 200, np.uint8), strict=True)


def test_the_real_set_is_three_different_crops_of_each_picture_and_follows_the_seed():
    pictures = [as_picture(np.random.default_rng(0).random((40, 60, 3)))] * 2
    first, again, other = ([crop.tobytes() for crop in real_crops(pictures, 32, seed)] for seed in (0, 0, 1))
    assert first == again
    assert len({*first, *other}) == 12


def test_a_subset_is_evenly_spaced():
    assert [spread(range(7), most) for most in (3, 9, None)] == [[0, 2, 4], [*range(7)], [*range(7)]]
