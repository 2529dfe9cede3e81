import numpy as np
import pytest

from mogao import MogaoError, recolor
from mogao.conservation.pins import Pin, parse_pins


@pytest.mark.parametrize(
    "given", ["5a4034=red", ["#5A4034 = 255,0,0"], {"#5a4034": (255, 0, 0)}, [(np.array([90, 64, 52]), "#f00")]]
)
def test_the_ways_to_write_a_pin(given):
    assert parse_pins(given) == (Pin("#5a4034", "#ff0000"),)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("brown", "two colours"),
        ("mud=red", "not a colour"),
        ("300,0,0=red", "not a colour"),
        (["brown=red", "brown=blue"], "one colour two ways"),
        (["red=red"] * 65, "limit of 64"),
    ],
)
def test_a_bad_pin_is_refused(given, reason):
    with pytest.raises(MogaoError, match=reason):
        parse_pins(given)


def test_a_pin_moves_its_color_and_spares_the_others(truth, error):
    picture = truth.copy()
    picture[:16] = np.array([0x6B, 0x40, 0x30]) / 255
    out = recolor(picture, pins="6b4030=b8452a")
    assert error(out[0, 0], np.array([0xB8, 0x45, 0x2A]) / 255) < 1.5
    others = picture[..., 1] > 0.5
    assert error(out[others], picture[others]) < 1


def test_a_pin_overrules_the_reference(faded, reference, error):
    picture = faded.copy()
    picture[:8] = np.array([0xBB, 0x77, 0x55]) / 255
    assert error(recolor(picture, reference, pins="bb7755=c86020")[0, 0], np.array([0xC8, 0x60, 0x20]) / 255) < 1.5


def test_pins_may_swap_light_and_dark():
    picture = np.array([[[0x70, 0x40, 0x30], [0x50, 0x90, 0x80]]], np.uint8)
    red, green = recolor(picture, pins=["704030=d07050", "509080=306050"])[0].mean(axis=1)
    assert red > green + 30
