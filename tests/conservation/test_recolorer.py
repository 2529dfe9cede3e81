import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2hsv, rgb2lab
from skimage.exposure import match_histograms

from mogao import MogaoError, Recolorer, Region, recolor
from mogao.color.lut import look_up

FADINGS = {
    "bleaching": lambda rgb: 0.6 * rgb + [0.35, 0.34, 0.31],
    "yellowing": lambda rgb: rgb * [0.97, 0.9, 0.68] + 0.02,
    "soot": lambda rgb: rgb * [0.62, 0.6, 0.56] + 0.03,
    "red lead": lambda rgb: np.where(rgb[..., :1] > 1.8 * rgb[..., 1:2], 0.45 * rgb + [0.13, 0.1, 0.08], rgb),
}
LEFT = np.tile(np.arange(128) < 64, (96, 1))


@pytest.fixture(scope="module")
def recolorer(faded, reference):
    return Recolorer(faded, reference)


@pytest.mark.parametrize("fading", FADINGS)
def test_a_fading_is_undone_from_other_proportions_of_the_pigments(truth, reference, error, fading):
    faded = FADINGS[fading](truth)
    left = error(recolor(faded, reference), truth)
    assert left < error(faded, truth) / 2
    assert left < error(match_histograms(faded, reference, channel_axis=2), truth) / 2


def test_a_picture_as_its_own_reference_stays(truth, error):
    assert error(recolor(truth, truth), truth) < 0.05


def test_plaster_does_not_take_the_green_of_a_reference_that_has_little_else(truth, faded, reference):
    greens = reference[rgb2lab(reference)[..., 1] < -10][None]
    plaster = truth.min(axis=2) > 0.55
    assert rgb2lab(recolor(faded, greens))[plaster, 1].mean() > -3


def test_several_references_add_up(truth, faded, reference, error):
    warm = reference[..., 0] > reference[..., 2]
    parts = [reference[warm][None], reference[~warm][None]]
    assert error(recolor(faded, parts), truth) < error(recolor(faded, parts[1]), truth) / 2


def test_the_result_depends_on_a_pixels_color_alone(faded, reference):
    picture = np.vstack([faded, faded[::-1, ::-1]])
    top, bottom = np.split(recolor(picture, reference), 2)
    np.testing.assert_array_equal(top, bottom[::-1, ::-1])


@pytest.mark.filterwarnings("ignore:only .* of the change")
@pytest.mark.parametrize(
    ("controls", "dip"), [({}, 0), ({"strength": 0.5}, 0), ({"hue": 0}, 0.1), ({"saturation": 0.3, "value": 0.5}, 0.1)]
)
def test_16_bit_ramps_have_no_bands_and_no_visible_reversal(recolorer, controls, dip):
    table = recolorer(**controls).tables[0].table
    for color in (0.5, 0.5, 0.5), (0.7, 0.4, 0.3), (0.4, 0.6, 0.5), (0.3, 0.4, 0.6):
        ramp = np.vstack([np.linspace(0, color, 2048, endpoint=False), np.linspace(color, 1, 2048)])
        out = look_up(table, np.rint(ramp * 65535).astype(np.uint16))
        assert len(np.unique(out, axis=0)) > 0.95 * len(ramp)
        assert np.abs(np.diff(out.astype(int), axis=0)).max() < 128  # Half of one step in 8 bits.
        lightness = rgb2lab(out[::16] / 65535)[:, 0]
        assert (np.maximum.accumulate(lightness) - lightness).max() <= dip


@pytest.mark.filterwarnings("ignore:only .* of the change")
@pytest.mark.parametrize(("channel", "control"), [(0, "hue"), (1, "saturation"), (2, "value")])
def test_a_control_at_zero_keeps_its_channel(recolorer, faded, channel, control):
    before = rgb2hsv(faded)

    def moved(**controls):
        step = (rgb2hsv(recolorer(**controls).preview()) - before)[..., channel]
        return np.abs(step - step.round())[before[..., 1] > 0.15].mean()

    assert moved(**{control: 0}) < moved() / 4


@pytest.mark.filterwarnings("ignore:only .* of the change")
def test_with_hue_at_zero_a_grey_stays_grey(recolorer):
    greys = np.arange(256, dtype=np.uint8)[:, None].repeat(3, axis=1)
    assert np.ptp(look_up(recolorer().tables[0].table, greys), axis=1).max() > 10
    assert np.ptp(look_up(recolorer(hue=0).tables[0].table, greys), axis=1).max() <= 1


def test_strength_goes_evenly_from_the_input(recolorer, faded, reference):
    np.testing.assert_array_equal(recolor(faded, reference, strength=0), faded)
    halfway = (faded * 255 + recolorer().preview()) / 2
    np.testing.assert_allclose(recolorer(strength=0.5).preview(), halfway, atol=1)


def test_each_region_has_its_own_mapping_and_the_rest_is_untouched(truth, reference, error):
    picture = np.where(LEFT[..., None], FADINGS["soot"](truth), FADINGS["bleaching"](truth))
    np.testing.assert_array_equal(recolor(picture, reference, mask=LEFT)[~LEFT], picture[~LEFT])
    both = recolor(picture, regions=[Region(reference, mask=LEFT), Region(reference, mask=~LEFT)])
    assert error(both, truth) < error(recolor(picture, reference), truth) / 2


def test_hidden_pixels_count_for_nothing_and_alpha_stays(faded, reference):
    one, other = (recolor(np.dstack([np.where(LEFT[..., None], faded, fill), LEFT]), reference) for fill in (0, 1))
    np.testing.assert_array_equal(one[LEFT], other[LEFT])
    np.testing.assert_array_equal(one[..., 3], LEFT)


def test_a_grey_reference_gives_only_its_tones(faded, reference):
    with pytest.warns(UserWarning, match="no colour"):
        before, after = rgb2lab(faded), rgb2lab(recolor(faded, reference.mean(axis=2)))
    assert np.abs(after - before)[..., 1:].mean() < 0.5
    assert after[..., 0].std() > 1.2 * before[..., 0].std()


def test_one_grey_pixel_comes_back_as_one_pixel_of_like_lightness(reference):
    out = recolor(Image.new("L", (1, 1), 128), reference)
    assert out.size == (1, 1)
    assert 90 < out.convert("L").getpixel((0, 0)) < 170


def test_tensors_and_batches_give_what_arrays_give(faded, reference):
    import torch

    faded, reference = faded.astype(np.float32), reference.astype(np.float32)
    picture, shown = (torch.from_numpy(one).permute(2, 0, 1) for one in (faded, reference))
    expected = torch.from_numpy(recolor(faded, reference, mask=LEFT)).permute(2, 0, 1)
    assert torch.equal(recolor(picture, [shown], mask=torch.from_numpy(LEFT)), expected)
    assert torch.equal(recolor(picture[None], shown, mask=LEFT), expected[None])


def test_wrong_calls_are_named(faded):
    for arguments, reason in [
        ({}, "nothing to recolour from"),
        ({"reference": faded, "brush": 2}, "no control called brush"),
        ({"reference": faded, "lut": "a.cube"}, "not both"),
        ({"reference": faded, "regions": [Region(faded)]}, "either regions"),
        ({"regions": [(faded, None)]}, "is a mogao.Region"),
        ({"reference": np.zeros((4, 4, 4))}, "transparent all over"),
    ]:
        with pytest.raises(MogaoError, match=reason):
            recolor(faded, **arguments)


@pytest.mark.parametrize("pinned", [{}, {"pins": "6c6852=e0b08c", "mask": LEFT}], ids=["reference", "patch"])
def test_losses_are_not_changed_and_what_they_show_counts_for_nothing(faded, reference, pinned):
    lost = np.indices(LEFT.shape).sum(axis=0) % 40 < 12
    pictures = [np.where(lost[..., None], plaster, faded) for plaster in ((0.8, 0.7, 0.5), (0.42, 0.42, 0.3))]
    one, other = (recolor(picture, reference, losses=lost, **pinned) for picture in pictures)
    np.testing.assert_array_equal(one[lost], pictures[0][lost])
    np.testing.assert_array_equal(one[~lost], other[~lost])
    assert np.abs(one - faded)[~lost & LEFT].mean() > 0.02
