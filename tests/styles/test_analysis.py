from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps

from mogao.color.filters import blur
from mogao.color.palette import find_palette
from mogao.media.arrays import as_picture
from mogao.styles.analysis import estimate_style_params
from mogao.styles.collection import collection_spec
from mogao.styles.spec import picture_spec


def measured(light):
    picture = light.expand(1, 3, -1, -1)
    style_params, surface = estimate_style_params(picture, find_palette(picture[0, :, ::4, ::4].flatten(1).T))
    return *style_params, surface


def ruled(width):
    return torch.where(torch.arange(256) % 48 < width, 0.1, 0.8).expand(1, 1, 256, 256)


def test_heavier_contours_give_a_heavier_line():
    assert measured(ruled(0))[0] < measured(ruled(2))[0] < measured(ruled(6))[0]


def test_dabs_read_as_strokes_and_flat_colour_does_not():
    noise = torch.rand(1, 1, 64, 64, generator=torch.Generator().manual_seed(0))
    assert measured(0.4 + 0.25 * blur(F.interpolate(noise, 256), 1.0))[2] > 0.5
    assert measured(ruled(4))[2] == 0


def test_a_clean_print_has_no_wear_and_lends_its_ink():
    surface = measured(ruled(4))[3]
    assert surface.wear == surface.mottle == 0
    assert surface.ink_red < 0.15
    assert surface.plaster_red > 0.75


def test_a_grey_print_is_not_taken_for_oil():
    paper = 0.02 * torch.rand(1, 1, 256, 256, generator=torch.Generator().manual_seed(0))
    assert measured(blur(ruled(4) + paper, 0.7))[2] == 0


@pytest.mark.parametrize("margin", [(255, 255, 255, 255), (0, 0, 0, 255), (0, 0, 0, 0)])
def test_a_margin_changes_neither_the_parameters_nor_the_pigments(margin):
    picture = Image.open(Path(__file__).parents[2] / "samples/picos.jpg").resize((400, 300)).convert("RGBA")
    bare, framed = (picture_spec(as_picture(x)) for x in (picture, ImageOps.expand(picture, 50, margin)))
    torch.testing.assert_close(framed.params, bare.params, atol=0.1, rtol=0)
    torch.testing.assert_close(*(s.palette.shares @ s.palette.pigments for s in (bare, framed)), atol=0.02, rtol=0)


def test_the_margins_of_a_collection_give_no_pigment(tmp_path):
    picture = Image.open(Path(__file__).parents[2] / "samples/coffee.jpg").resize((300, 200)).point(lambda x: 0.8 * x)
    ImageOps.expand(picture, 60, "white").save(tmp_path / "scan.png")
    assert collection_spec([tmp_path / "scan.png"] * 2).palette.pigments.amin(1).max() < 0.85
