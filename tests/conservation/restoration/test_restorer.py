import base64
import io
import re

import numpy as np
import pytest
import pyvips
import tifffile
import torch
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

import mogao
from mogao.conservation.restoration import filling, networks, overview, raster
from mogao.media import provenance, rgb_spaces, vips
from mogao.models.catalog import SHIPPED

PLASTER, RED, INK = (205, 180, 150), (160, 60, 45), (35, 28, 25)


@pytest.fixture(autouse=True)
def one_view(monkeypatch):
    monkeypatch.setattr(networks, "_AVERAGED_PIXELS", 0)


def mural(height=96, width=128, grain=3):
    """A red band and a black line, both slanting, on plaster."""
    y, x = np.indices((height, width))
    across = (y - 0.3 * x) % 64
    paint = np.where((across < 24)[..., None], RED, np.where((abs(across - 44) < 2)[..., None], INK, PLASTER))
    soft = ndimage.gaussian_filter(paint.astype(float), (0.7, 0.7, 0))
    return (soft + np.random.default_rng(0).normal(0, grain, (height, width, 1))).round().astype(np.uint8)


def cracks(height=96, width=128):
    return np.tile(np.arange(width) % 40 >= 33, (height, 1))


def disc(height, width, radius):
    y, x = np.indices((height, width))
    return np.hypot(y - height / 2, x - width / 2) < radius


def roughness(pixels, where):
    return np.abs(ndimage.laplace(pixels.mean(2)))[where].mean()


@pytest.mark.parametrize("seed", range(12))
def test_only_lost_pixels_change_and_what_they_held_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    shape = [(1, 2), (3, 300), (70, 51), (17, 130)][seed % 4]
    dtype, white = [(np.uint8, 255), (np.uint16, 65535), (np.float64, 1)][seed % 3]
    pixels = (white * rng.uniform(0.1, 1, (*shape, 3 + seed % 2))).astype(dtype)
    lost, fill = rng.random(shape) < rng.choice([0.1, 0.9, 0.999]), ["paint", "neutral", "hatch"][seed // 4]
    lost[0, :2] = True, False
    given, other = pixels.copy(), pixels.copy()
    other[lost, :3] = 0
    filled = mogao.restore(given, lost, fill=fill)
    assert filled.dtype == dtype and (given == pixels).all() and 0 <= filled.min() <= filled.max() <= white
    assert (filled[~lost] == pixels[~lost]).all() and (filled[..., 3:] == pixels[..., 3:]).all()
    assert (filled == mogao.restore(other, lost, fill=fill)).all()


def test_lines_cross_a_loss_better_than_by_biharmonic_inpainting(monkeypatch):
    monkeypatch.setattr(networks, "_AVERAGED_PIXELS", 2**21)
    wall, lost = mural(), cracks()
    fills = mogao.restore(wall, lost), 255 * inpaint_biharmonic(wall, lost, channel_axis=2)
    ours, theirs = (np.square(filled[lost] - wall[lost].astype(float)).mean() for filled in fills)
    assert ours < 0.6 * theirs


@pytest.mark.parametrize("grain", [2, 8])
def test_a_wide_loss_takes_the_colour_and_the_grain_of_its_wall(grain):
    wall = np.random.default_rng(0).normal(PLASTER, grain, (192, 192, 3)).round().astype(np.uint8)
    filled, middle = mogao.restore(wall, disc(192, 192, 60)), disc(192, 192, 30)
    assert np.abs(filled[middle].mean(0) - PLASTER).max() < 6
    assert 0.65 < roughness(filled, middle) / roughness(wall, middle) < 1.3


def test_tiles_join_with_no_seam_and_a_temporary_file_changes_nothing(monkeypatch):
    wall, lost = mural(128, 256, grain=0), np.zeros((128, 256), bool)
    lost[58:70], lost[:, 122:134] = True, True
    monkeypatch.setattr(filling, "with_grain", lambda rgb, *_: rgb)  # Each tile draws its own at random.
    whole = mogao.restore(wall, lost)
    monkeypatch.setattr(raster, "TILE", 64)
    tiled = mogao.restore(wall, lost)
    for seam in np.s_[63:65], np.s_[:, 127:129]:
        assert np.abs(tiled[seam].astype(int) - whole[seam]).mean() < 2.5
    monkeypatch.setattr(raster, "_HELD_IN_MEMORY", 0)
    monkeypatch.setattr(vips, "STRIP_PIXELS", 5000)
    assert (mogao.restore(wall, lost) == tiled).all()


def test_the_network_sees_only_the_surroundings_of_a_loss(monkeypatch):
    seen, call = [], networks.PromptedNetwork.__call__
    monkeypatch.setattr(
        networks.PromptedNetwork, "__call__", lambda *given: seen.append(given[2][0, 0].numel()) or call(*given)
    )
    mogao.restore(np.full((600, 700, 3), 99, np.uint8), disc(600, 700, 5))
    assert 0 < sum(seen) <= 128**2


def test_a_neutral_fill_is_one_tone_and_hatching_is_upright():
    wall, lost, middle = mural(), disc(96, 128, 18), np.s_[38:58, 54:74]
    restorer = mogao.Restorer(wall)
    paint, neutral, hatch = (restorer(lost, fill=fill).preview() for fill in ("paint", "neutral", "hatch"))
    assert len(np.unique(neutral[lost], axis=0)) == 1
    assert np.abs(neutral[lost][0] - wall[~lost].mean(0)).max() < 25
    strokes = hatch[middle].mean(2) - paint[middle].mean(2)
    assert np.abs(np.diff(strokes, axis=1)).mean() > 5 * np.abs(np.diff(strokes, axis=0)).mean() > 0
    assert strokes.std() > 8 and abs(strokes.mean()) < 3


def test_grey_stays_grey_and_hidden_pixels_count_for_nothing():
    assert not np.ptp(mogao.restore(mural()[..., 0], cracks(), fill="hatch"), axis=2).any()
    alpha = np.where(disc(96, 128, 30), 0, 255).astype(np.uint8)
    one, other = np.dstack([mural(), alpha]), np.dstack([mural(), alpha])
    other[alpha == 0, :3] = 0, 255, 0
    first, second = (mogao.restore(pixels, cracks()) for pixels in (one, other))
    assert (first[alpha > 0] == second[alpha > 0]).all() and (second[alpha == 0] == other[alpha == 0]).all()


def test_each_kind_of_picture_comes_back_as_that_kind():
    wall, lost = mural(48, 48), cracks(48, 48)
    expected = mogao.restore(wall, lost)
    assert (np.array(mogao.restore(Image.fromarray(wall), Image.fromarray(lost))) == expected).all()
    batch = mogao.restore(torch.from_numpy(wall).permute(2, 0, 1).expand(2, -1, -1, -1), torch.from_numpy(lost))
    assert (batch.permute(0, 2, 3, 1).numpy() == expected).all()


def test_a_16_bit_scan_keeps_its_pixels_and_profile_and_says_what_is_invented(tmp_path):
    wall, lost = mural().astype(np.uint16) * 256 + 77, cracks()
    profile = rgb_spaces.icc_profile("Wide", rgb_spaces.ADOBE_RGB, rgb_spaces.ADOBE_GAMMA)
    image = vips.from_array(wall)
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    image.tiffsave(tmp_path / "wall.tif")
    result, shares = mogao.Restorer(tmp_path / "wall.tif")(lost, note="<b>&"), []
    result.save(tmp_path / "out.tif", progress=shares.append)
    saved = pyvips.Image.new_from_file(tmp_path / "out.tif")
    assert (saved.numpy()[~lost] == wall[~lost]).all() and len(np.unique(saved.numpy()[lost])) > 256
    assert saved.get("icc-profile-data") == profile and b"has invented parts" in saved.get("xmp-data")
    assert provenance.read_record(tmp_path / "out.tif") == result.record()
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)
    with pytest.raises(mogao.MogaoError, match="would overwrite the input"):
        result.save(tmp_path / "wall.tif")


def test_flakes_are_found_and_an_intact_picture_is_left_alone():
    rng, drawing = np.random.default_rng(0), Image.new("1", (256, 192))
    for start in rng.uniform(20, 170, (8, 2)):
        ImageDraw.Draw(drawing).line((start + rng.normal((3, 0), 3, (14, 2)).cumsum(0)).ravel().tolist(), 1, 4)
    lost, wall = np.array(drawing), mural(192, 256)[..., ::-1]  # In blues, since a ground of plaster may be a loss.
    restorer = mogao.Restorer(np.where(lost[..., None], np.uint8([225, 215, 195]), wall))
    few, found, many = (restorer.find(level) for level in (0.1, 0.5, 0.9))
    assert 2 * (found & lost).sum() / (found.sum() + lost.sum()) > 0.7
    assert (few <= found).all() and (found <= many).all() and few.sum() < many.sum()
    assert (restorer().invented() == found).all()
    assert mogao.Restorer(wall).find().mean() < 0.01


@pytest.mark.parametrize(("level", "line"), [(0, "black all over"), (80, "too dark")])
def test_a_mask_with_no_white_changes_nothing_and_says_so(level, line):
    with pytest.warns(match=line) as said:
        assert (mogao.restore(mural(), cracks() * np.uint8(level)) == mural()).all()
    assert len(said) == 1


def embedded(page, before):
    data = re.search(rf'{before}="data:image/png;base64,([^"]+)"', page)[1]
    return np.array(Image.open(io.BytesIO(base64.b64decode(data))))


def test_the_report_maps_every_invented_pixel_and_measures_how_far_to_trust(monkeypatch):
    monkeypatch.setattr(overview, "_SIDE", 128)
    lost = disc(256, 256, 30)
    lost[7, 9] = True
    plain = np.full((256, 256, 3), PLASTER, np.uint8)
    busy = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    pages = [mogao.Restorer(wall)(lost, author="<script>A", note="-->n").report() for wall in (plain, busy)]
    assert (embedded(pages[0], "href") == lost).all()
    assert "<script>" not in pages[0] and "&lt;script&gt;A" in pages[0] and "--&gt;n" in pages[0]
    maps = [embedded(page, "src").astype(int) for page in pages]
    assert ((np.ptp(maps[0], axis=2) > 0) == lost.reshape(128, 2, 128, 2).any((1, 3))).all()
    assert [marks[64, 64, 0] > marks[64, 64, 2] for marks in maps] == [False, True]  # orange is untrusted


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ({"mask": np.ones((96, 128), bool)}, "white all over"),
        ({"mask": cracks().T}, "has not the shape"),
        ({"fill": "gold"}, "fill must be one of paint, neutral, hatch"),
        ({"sensitivity": float("nan")}, "sensitivity must be a number from 0 to 1"),
        ({"mask": cracks(), "model": SHIPPED}, "these weights paint"),
        ({"mask": cracks(), "reference": np.zeros((9, 9, 4), np.uint8)}, "transparent all over"),
    ],
)
def test_bad_input_gets_one_line(options, line):
    with pytest.raises(mogao.MogaoError, match=line):
        mogao.restore(mural(), **options)


def test_an_array_of_floats_is_saved_in_16_bits(tmp_path):
    pixels, mask = np.random.default_rng(0).random((48, 64, 3), np.float32), np.zeros((48, 64), bool)
    mask[20:24, 30:34] = True
    mogao.Restorer(pixels)(mask).save(tmp_path / "filled.tif")
    saved = tifffile.imread(tmp_path / "filled.tif")
    np.testing.assert_allclose(saved[~mask] / 65535, pixels[~mask], atol=1e-5)
