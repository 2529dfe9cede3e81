import cmath
import colorsys
from itertools import product

import numpy as np
import pytest
import torch

from mogao.color.hsv import from_hsv, mix_hsv, statistics, to_hsv

COLORS = np.concatenate([list(product([0, 0.5, 1], repeat=3)), np.random.default_rng(0).random((300, 3))])
HSV = np.array([colorsys.rgb_to_hsv(*color) for color in COLORS])


def test_both_ways_agree_with_colorsys():
    np.testing.assert_allclose(torch.stack(to_hsv(torch.tensor(COLORS)), 1), HSV, atol=1e-9)
    for turns in (0, -2, 3):
        np.testing.assert_allclose(from_hsv(*torch.tensor(HSV + np.array([turns, 0, 0])).T), COLORS, atol=1e-9)


def test_each_share_moves_its_own_channel_and_hue_goes_the_short_way():
    old, new = (torch.tensor([colorsys.hsv_to_rgb(*hsv)]) for hsv in ((0.9, 0.4, 0.5), (0.2, 0.8, 0.9)))
    for shares, hsv in {
        (0.5, 0, 0): (0.05, 0.4, 0.5),
        (0, 0.5, 0): (0.9, 0.6, 0.5),
        (0, 0, 1): (0.9, 0.4, 0.9),
    }.items():
        assert mix_hsv(old, new, *shares)[0].tolist() == pytest.approx(colorsys.hsv_to_rgb(*hsv), abs=1e-5)


def test_a_grey_that_keeps_its_hue_stays_grey_and_otherwise_takes_the_new_hue():
    noise = 0.004 * torch.randn(200, 3, generator=torch.Generator().manual_seed(0))
    gray, green = torch.linspace(0.2, 0.9, 200)[:, None] + noise, torch.tensor([0.2, 0.7, 0.5]).expand(200, 3)
    kept, half = (to_hsv(mix_hsv(gray, green, hue, 1, 1)) for hue in (0, 0.5))
    assert kept[1].max() < 0.1
    assert (half[0] - to_hsv(green)[0]).abs().max() < 0.03
    torch.testing.assert_close(mix_hsv(gray, green, 1, 1, 1), green)


def test_statistics_are_eq_9():
    h, s, v = HSV.T
    hue = np.average([cmath.rect(1, 2 * cmath.pi * turn) for turn in h], weights=s)
    chroma = np.ptp(COLORS, axis=1)
    moments = [moment(x) for x in (s, v, chroma) for moment in (np.mean, np.std)]
    expected = [hue.real, hue.imag, abs(hue), *moments, np.cov(s, v, bias=True)[0, 1]]
    np.testing.assert_allclose(statistics(torch.tensor(COLORS).T[None, ..., None])[0], expected, atol=1e-5)


@pytest.mark.parametrize("level", [0, 0.5])
def test_gray_has_no_hue(level):
    assert statistics(torch.full((1, 3, 1, 1), level))[0].tolist() == [0, 0, 0, 0, 0, level, 0, 0, 0, 0]
