"""Pins under a mask. scikit-image measures the colours."""

import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, lab2rgb, rgb2lab

from mogao import Recolorer, recolor
from mogao.color.cube import read_cube
from mogao.color.lut import look_up
from mogao.media import vips

FLESH = (224, 176, 140)
ROWS, COLUMNS = np.indices((64, 96))
FACE, LINE = COLUMNS < 48, ROWS == 30
CHEEK = (COLUMNS < 44) & (abs(ROWS - 30) > 4)


def blackened(seed=0, face=(22, 6, 0), ground=(88, 2, 12), noise=(1.5, 3, 3)):
    """A shaded face with an ink line, on the left of a ground, as a noisy scan in floats."""
    lab = np.where(FACE[..., None], face, ground).astype(float)
    lab[..., 0] += FACE * ((ROWS - 32) / 6 - 10 * LINE)
    return lab2rgb(lab + np.random.default_rng(seed).normal(0, noise, lab.shape))


def median_color(picture, where):
    return np.rint(np.median(picture[where], axis=0) * 255).astype(np.uint8)


def miss(picture, where, color):
    return deltaE_ciede2000(np.median(rgb2lab(picture)[where], axis=0), rgb2lab(np.array(color, np.uint8)))


def grain(picture):
    return np.diff(rgb2lab(picture), axis=1)[CHEEK[:, 1:]].std(axis=0)


@pytest.mark.parametrize("seed", range(6))
def test_a_dark_patch_reaches_its_pin_with_its_shading_its_line_and_no_more_noise(seed):
    rng = np.random.default_rng(seed)
    picture = blackened(seed, face=rng.uniform((20, 0, -4), (35, 10, 8)))
    was = [FLESH, (200, 90, 50), (110, 160, 140)][seed % 3]
    now = median_color(picture, FACE) + np.uint8(rng.integers(12))  # An eyedropper seldom hits the median.
    out = recolor(picture, pins=[(now, was)], mask=FACE)
    assert miss(out, FACE, was) < 2
    np.testing.assert_array_equal(out[~FACE], picture[~FACE])
    assert (grain(out) <= grain(picture)).all()
    before, after = (rgb2lab(one)[:, :48, 0].mean(axis=1) for one in (picture, out))
    assert np.corrcoef(before, after)[0, 1] > 0.98
    assert 0.75 < (after[29] - after[30]) / (before[29] - before[30]) < 1.1
    assert 0.75 < (after[-1] - after[0]) / (before[-1] - before[0]) < 1.1


@pytest.mark.parametrize("ground", [(88, 2, 12), (60, 6, 16), (45, -25, 5)], ids=["white", "plaster", "green"])
def test_a_loose_mask_spares_the_ground(error, ground):
    picture = blackened(ground=ground, noise=(1, 2, 2))
    out = recolor(picture, pins=[(median_color(picture, FACE), FLESH)], mask=COLUMNS < 80)
    assert miss(out, FACE, FLESH) < 2
    assert error(out[~FACE], picture[~FACE]) < 1


def test_two_pins_share_a_mask_and_overrule_its_reference(reference):
    picture = blackened(ground=(55, 25, 20))
    pins = [(median_color(picture, FACE), FLESH), (median_color(picture, ~FACE), (60, 80, 140))]
    recoloring = Recolorer(picture, reference, mask=COLUMNS < 90)(pins)
    out = recoloring.preview()
    for result, where, (_, was) in zip(recoloring.pins, (FACE, ~FACE & (COLUMNS < 90)), pins, strict=True):
        assert miss(out, where, was) < 2
        assert result.error == pytest.approx(miss(out, where, was), abs=1)


def test_a_patch_has_no_seam_between_strips_and_keeps_16_bits_and_alpha(monkeypatch):
    picture = np.rint(np.dstack([blackened(), 1 - ROWS / 100]) * 65535).astype(np.uint16)
    recoloring = Recolorer(picture, pins=[("3c3236", FLESH)], mask=FACE, losses=ROWS + COLUMNS == 40)()
    [(_, whole)] = recoloring.strips()
    monkeypatch.setattr(vips, "STRIP_PIXELS", 700)  # The last strip has one row.
    np.testing.assert_array_equal(np.vstack([strip for _, strip in recoloring.strips()]), whole)
    np.testing.assert_array_equal(whole[..., 3], picture[..., 3])
    assert len(np.unique(whole[FACE, 0])) > 1000


def test_a_lut_says_that_it_cannot_hold_a_patch_and_by_how_much(tmp_path, error):
    picture = blackened()
    recolorer = Recolorer(picture, pins=[("3c3236", FLESH)], mask=FACE)
    [(_, out)] = recolorer().strips()
    with pytest.warns(UserWarning, match="face.cube cannot hold this result") as warned:
        table, notes = read_cube(*recolorer().save_luts(tmp_path / "face.cube"))
    difference = f"ΔE {error(look_up(table, picture)[FACE], out[FACE]):.1f}"
    assert all(difference in text for text in (str(warned[0].message), notes["Limit"], recolorer().report()))
    assert max(map(len, (tmp_path / "face.cube").read_bytes().splitlines())) <= 250
    [(_, half)] = recolorer(strength=0.5).strips()
    assert error(half, (picture + out) / 2) < 2


def test_a_pin_whose_colour_is_not_under_its_mask_is_listed_as_missed():
    with pytest.warns(UserWarning, match="#2050c0=#c05020 finds no paint"):
        recoloring = Recolorer(blackened(), pins="2050c0=c05020", mask=FACE)()
    assert recoloring.pins[0].is_missed
    assert "The pin #2050c0=#c05020 was missed" in recoloring.report()
