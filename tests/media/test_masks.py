import tracemalloc

import numpy as np
import pytest
import pyvips
from PIL import Image

from mogao import MogaoError
from mogao.media import vips
from mogao.media.masks import MaskStack, open_mask

SIZE = (90, 60)


@pytest.fixture
def soft():
    """uint8 [60, 90]: black, a soft edge, white."""
    return np.tile(np.interp(np.arange(90), [30, 60], [0, 255]).astype(np.uint8), (60, 1))


def test_every_way_to_hold_a_mask_gives_the_same_weights(tmp_path, soft, save_16, thin_strips):
    white, black = np.full_like(soft, 255), np.zeros_like(soft)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(soft)).save(tmp_path / "turned[1].png", exif=exif)
    ways = {
        "grey": soft,
        "float": soft / 255,
        "RGB": Image.fromarray(soft).convert("RGB"),
        "CMYK": Image.fromarray(soft).convert("CMYK"),
        "opaque alpha": np.dstack([soft, white]),
        "white on clear": np.dstack([white, soft]),
        "black on clear": np.dstack([black, soft]),
        "red on clear": np.dstack([white, black, black, soft]),
        "cut-out": np.dstack([soft[:, ::-1], black, white, soft]),
        "black and white, part clear": np.dstack([soft, np.where(np.arange(90) < 10, black, white)]),
        "16 bits": save_16("deep.png", soft.astype(np.uint16) * 257),
        "turned": tmp_path / "turned[1].png",
    }
    for way, source in ways.items():
        weight = open_mask(source, SIZE).reduced(*SIZE)
        assert weight.dtype == np.float32
        assert np.allclose(weight, soft / 255, atol=1e-6), way
        assert (weight[:, :30] == 0).all(), way
        assert (weight[:, 60:] == 1).all(), way


def test_black_and_white_survive_jpeg_and_colour_profiles(tmp_path, wide):
    y, x = np.mgrid[:60, :90]
    inside = np.hypot(x - 45, y - 30) < 20
    disc = Image.fromarray(inside).convert("RGB")
    disc.save(tmp_path / "a.jpg", quality=95)
    disc.save(tmp_path / "wide.png", icc_profile=wide.profile)
    rgb = pyvips.Image.new_from_array(np.asarray(disc), interpretation="srgb")
    rgb.icc_transform("cmyk", input_profile="srgb").tiffsave(str(tmp_path / "inks.tif"))
    for source in tmp_path / "a.jpg", tmp_path / "wide.png", tmp_path / "inks.tif", inside:
        assert np.array_equal(open_mask(source, SIZE).reduced(*SIZE), inside), source


@pytest.mark.parametrize("width", [30, 45, 360, 901])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_a_resized_mask_keeps_its_edge_in_place_and_does_not_ring(width, dtype):
    half = np.zeros((60, 90), dtype)
    half[:, 45:] = 1 if dtype == np.float32 else np.iinfo(dtype).max
    weight = open_mask(half, (width, width * 2 // 3)).reduced(width, width * 2 // 3)
    assert weight.mean() == pytest.approx(0.5, abs=0.0005)
    assert (np.diff(weight, axis=1) >= -1e-6).all()
    assert (weight[:, : width * 2 // 5] == 0).all()
    assert np.allclose(weight[:, width * 3 // 5 :], 1, atol=1e-6)


def test_another_shape_is_refused(soft):
    with pytest.raises(MogaoError, match=r"90 × 60 .* 60 × 90"):
        open_mask(soft, (60, 90))


def test_a_mask_that_selects_nothing_is_pointed_out(soft):
    with pytest.warns(UserWarning, match="selects nothing"):
        open_mask(soft // 255, SIZE).reduced(*SIZE)


def test_a_stack_gives_each_masks_own_weights_as_often_as_it_is_asked(soft, thin_strips):
    arrays = [soft, None, soft[::-1, ::-1], np.random.default_rng(0).integers(256, size=(60, 90), dtype=np.uint8)]
    stack, cuts = MaskStack([None if one is None else open_mask(one) for one in arrays], SIZE), vips.cuts(*SIZE)
    assert len(cuts) > 1
    for number, (top, rows) in 2 * list(enumerate(cuts)):
        for array, weight in zip(arrays, stack[number], strict=True):
            np.testing.assert_allclose(weight, 1 if array is None else array[top : top + rows] / 255, atol=1e-6)


def test_a_stack_does_not_hold_its_masks_in_memory(monkeypatch):
    monkeypatch.setattr(vips, "STRIP_PIXELS", 300 * 300)
    noise = open_mask(np.random.default_rng(0).random((300, 300)))
    tracemalloc.start()
    stack = MaskStack([noise] * 16, (300, 300))
    weights, held = stack[0], tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 2 * np.asarray(weights[-1]).nbytes


def test_too_many_masks_are_refused():
    with pytest.raises(MogaoError, match="65 masks are over the limit of 64"):
        MaskStack([None] * 65, SIZE)
