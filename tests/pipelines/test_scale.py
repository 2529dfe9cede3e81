import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mogao.pipelines.scale import output_size, working_size

sides = st.integers(1, 1_000_000)


@given(sides, sides, st.none() | sides, st.floats(0.25, 4))
@settings(derandomize=True)
def test_the_working_picture_is_bounded_and_never_empty(width, height, size, brush):
    w, h = working_size(width, height, size, brush)
    assert min(w, h) >= 1
    assert w * h <= 3201**2 + 2**15


@given(sides, sides, st.integers(1024, 1_000_000))
@settings(derandomize=True)
def test_from_1024_pixels_up_every_size_is_the_same_drawing(width, height, size):
    assert working_size(width, height, size) == working_size(width, height, 1024)


def test_a_broader_brush_draws_on_fewer_pixels():
    assert working_size(4000, 3000, brush=2)[0] * 2 == working_size(4000, 3000)[0]


def test_a_panorama_keeps_enough_height_to_draw_on():
    assert working_size(20_000, 500)[1] >= 250


@pytest.mark.parametrize(("size", "wanted"), [(None, (4000, 3000)), (1000, (1000, 750)), (1, (1, 1))])
def test_size_is_the_longer_side(size, wanted):
    assert output_size(4000, 3000, size) == wanted
