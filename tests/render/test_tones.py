"""People keep their own colour, whatever surrounds them."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import mogao
from mogao.color.palette import sample_colors
from mogao.color.spaces import srgb_to_lab
from mogao.render.tones import exposure, tone_curve
from mogao.styles.catalog import BUILT_IN

SAMPLES = Path(__file__).parents[2] / "samples"
FACE = np.array(Image.open(SAMPLES / "astronaut.jpg").crop((178, 80, 274, 176)).resize((128, 128))) / 255
SKINS = [(62, 42, 32), (105, 70, 50), (160, 115, 85), (225, 185, 160)]
CHEEKS, HAIR = np.s_[100:180, 92:164], np.s_[48:64, 96:160]


@pytest.fixture(scope="module")
def stylizer():
    return mogao.Stylizer()


def sitter(skin, backdrop):
    """One real face in any skin, with black hair."""
    photo = np.full((256, 256, 3), backdrop, np.uint8)
    photo[40:72, 64:192] = 20, 18, 18
    photo[72:200, 64:192] = (FACE / np.median(FACE, (0, 1)) * skin).clip(0, 255)
    return photo


def light(pixels):
    return srgb_to_lab(pixels)[..., 0]


@pytest.mark.parametrize(
    "style",
    [*(name for name in BUILT_IN if name != "line"), SAMPLES / "coffee.jpg"],
    ids=lambda style: Path(style).stem,
)
def test_skin_keeps_its_order_and_its_features_on_any_backdrop(stylizer, style):
    style, photos = stylizer.style(style), [[sitter(skin, level) for level in (0, 128, 255)] for skin in SKINS]
    painted = np.array([[light(stylizer(photo, style)[CHEEKS]) for photo in row] for row in photos])
    medians = np.median(painted, (2, 3))
    assert np.ptp(medians, axis=1).max() < 5
    assert (medians.min(1)[1:] > medians.max(1)[:-1] + 5).all()
    for row, (photo, *_) in zip(painted, photos, strict=True):
        assert min(np.corrcoef(made.ravel(), light(photo[CHEEKS]).ravel())[0, 1] for made in row) > 0.5


@pytest.mark.parametrize("gray", [False, True], ids=["colour", "monochrome"])
@pytest.mark.parametrize("skin", SKINS)
@pytest.mark.parametrize("backdrop", [0, 255])
def test_in_the_default_style_skin_keeps_its_lightness_and_hair_stays_black(stylizer, skin, backdrop, gray):
    photo = np.array(Image.fromarray(sitter(skin, backdrop)).convert("L" if gray else "RGB").convert("RGB"))
    *_, frame = mogao.paint_frames([photo, np.roll(photo, 1, 1), photo], stylizer=stylizer)
    for painted in stylizer(photo), frame:
        assert abs(np.median(light(painted[CHEEKS])) - np.median(light(photo[CHEEKS]))) < 12
        assert np.median(light(painted[HAIR])) < 35


@pytest.mark.parametrize("name", ["coffee", "picos", "china", "chelsea", "friends"])
def test_a_white_backdrop_takes_the_style_pictures_own_lights(stylizer, name):
    style = np.array(Image.open(SAMPLES / f"{name}.jpg").resize((256, 256)))
    painted = stylizer(sitter(SKINS[1], 255), style)
    assert abs(np.median(light(painted[:32])) - np.percentile(light(style), 97)) < 15


@pytest.mark.parametrize("style", ["dunhuang", "vangogh", SAMPLES / "china.jpg"])
def test_a_night_stays_a_night_and_its_moon_is_bright(stylizer, style):
    night = np.array(Image.open(SAMPLES / "picos.jpg").resize((256, 256))) // 6
    night[20:30, 200:210] = 250
    painted = light(stylizer(night, style))
    assert np.median(painted) < 30
    assert np.median(painted[23:27, 203:207]) > 70


def test_a_dark_backdrop_is_not_underexposure():
    assert exposure(sample_colors(sitter(SKINS[3], 0), 40)) == 1
    assert exposure(sample_colors(sitter(SKINS[3], 255) // 5, 40)) > 3


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("skin", [0.0, 1.0])
def test_the_tone_curve_of_any_palette_never_falls(seed, skin):
    torch.manual_seed(seed)
    tones, shares = (
        0.4 * torch.rand(()) + (0.3 + 0.3 * torch.rand(())) * torch.rand(16),
        (2 * torch.randn(16)).softmax(0),
    )
    curve = tone_curve(torch.linspace(0, 1, 33)[None], torch.tensor(skin), tones, shares, torch.tensor(0.73))[0]
    assert curve.diff().min() > -0.002
    assert tones.min() - 0.01 < curve[0] < curve[-1] < tones.max() + 0.01
