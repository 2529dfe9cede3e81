import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mogao.errors import MogaoError
from mogao.pipelines.scale import painted_size
from mogao.settings import Settings


@pytest.mark.parametrize(
    ("controls", "picture", "size", "dpi"),
    [
        ({"paper": "A2"}, (4000, 3000), (6614, 4960), 300),
        ({"paper": " a4 "}, (1000, 2000), (1754, 3508), 300),
        ({"paper": "Letter", "dpi": 100}, (50, 50), (850, 850), 100),
        ({"size": "420mm"}, (200, 100), (4961, 2480), 300),
        ({"size": "16 IN", "dpi": 150}, (100, 200), (1200, 2400), 150),
        ({"size": "42cm"}, (200, 100), (4961, 2480), 300),
        ({"size": "640"}, (200, 100), (640, 320), None),
        ({"size": 640.0}, (200, 100), (640, 320), None),
        ({"dpi": 200}, (200, 100), (200, 100), 200),
    ],
)
def test_printed_sizes(controls, picture, size, dpi):
    chosen = Settings(**controls)
    assert (painted_size(picture, chosen), chosen.resolution) == (size, dpi)


@settings(derandomize=True, max_examples=200)
@given(st.integers(1, 9000), st.integers(1, 9000))
def test_a_picture_fits_its_paper_and_fills_one_side(width, height):
    shorter, longer = sorted(painted_size((width, height), Settings(paper="A3")))
    assert longer <= 4961 and shorter <= 3508
    assert longer == 4961 or shorter >= 3507


def test_colours_as_people_type_them():
    assert Settings(palette="#FFF, 1d1d1b;C0392B fff").palette == ("#ffffff", "#1d1d1b", "#c0392b")
    assert Settings(palette=["000", "#fff"]).palette == ("#000000", "#ffffff")
    assert [Settings(ground=x).ground for x in ("A03020", " Auto", None)] == ["#a03020", "auto", None]


@pytest.mark.parametrize(
    ("controls", "accepted"),
    [
        ({"paper": "A9"}, "A0 to A6"),
        ({"paper": ""}, "A0 to A6"),
        ({"size": "3ft"}, "mm, cm, m or in"),
        ({"size": "0mm"}, "mm, cm, m or in"),
        ({"size": 10.5}, "pixels"),
        ({"size": True}, "pixels"),
        ({"size": float("nan")}, "pixels"),
        ({"ground": "reddish"}, "in hex"),
        ({"palette": "#ffffff"}, "2 to 24"),
        ({"palette": "fff,12345"}, "in hex"),
        ({"palette": 7}, "in hex"),
        ({"paper": "A4", "size": 100}, "not both"),
    ],
)
def test_a_wrong_value_is_told_what_is_accepted(controls, accepted):
    with pytest.raises(MogaoError, match=accepted):
        Settings(**controls)
