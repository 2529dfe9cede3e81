import torch
import torch.nn.functional as F

from mogao.color.filters import blur
from mogao.color.palette import find_palette
from mogao.painting.manner import read_hand


def hand(light):
    picture = light.expand(1, 3, -1, -1)
    manner, surface = read_hand(picture, find_palette(picture[0, :, ::4, ::4].flatten(1).T))
    return *manner.tolist(), surface


def ruled(width):
    return torch.where(torch.arange(256) % 48 < width, 0.1, 0.8).expand(1, 1, 256, 256)


def test_heavier_contours_give_a_heavier_line():
    assert hand(ruled(0))[0] < hand(ruled(2))[0] < hand(ruled(6))[0]


def test_dabs_read_as_strokes_and_flat_colour_does_not():
    noise = torch.rand(1, 1, 64, 64, generator=torch.Generator().manual_seed(0))
    assert hand(0.4 + 0.25 * blur(F.interpolate(noise, 256), 1.0))[2] > 0.5
    assert hand(ruled(4))[2] == 0


def test_a_clean_print_has_no_wear_and_lends_its_ink():
    surface = hand(ruled(4))[3]
    assert surface.wear == surface.mottle == 0
    assert surface.ink_red < 0.15
    assert surface.plaster_red > 0.75
