"""Files as people really have them, painted by the real network, as content, as style and as mask."""

import shutil

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image

import mogao
from mogao import MogaoError
from mogao.media import vips
from mogao.pipelines.files import paint_file
from mogao.pipelines.stylizer import Stylizer

_OTHERS = {
    "a.bmp": {},
    "a.jxl": {"lossless": True},
    "heic.jpg": {"format": "HEIF", "quality": -1, "chroma": 444, "matrix_coefficients": 0},
}


@pytest.fixture(scope="module")
def stylizer():
    return Stylizer()


@pytest.fixture
def save(tmp_path):
    def save(name, pixels, **options):
        (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.fixture
def paint(tmp_path, stylizer):
    """Paint a file, and give the output's pixels as they are stored."""

    def paint(source, *arguments, name="out.png", **options):
        paint_file(source, tmp_path / name, *arguments, stylizer=stylizer, **options)
        return vips.to_array(pyvips.Image.new_from_buffer((tmp_path / name).read_bytes(), "")).astype(int)

    return paint


@pytest.fixture(params=["content", "style", "mask"])
def use(request, paint, save, scene):
    """Paint with a file in each of the three roles, and give the result on a scale of 255."""
    plain = save("plain.png", scene)

    def use(path):
        pixels = paint(path) if request.param == "content" else paint(plain, **{request.param: path})
        return pixels / 257 if pixels.max() > 255 else pixels

    use.role = request.param
    return use


@pytest.mark.parametrize("size", [(801, 533), (1, 1), (3, 5000), (5000, 3)])
def test_any_size(paint, save, scene, size):
    path = save("a.png", Image.fromarray(scene).resize(size))
    assert paint(path, path, mask=path).shape == (size[1], size[0], 3)


@pytest.mark.parametrize(
    "kind",
    ["16 bits", "turned", "a[1].png", "飞天 01.JPG", "x.png[shrink=2]", "\udcff.png", "cmyk", "selection", *_OTHERS],
)
def test_a_file_gives_the_result_of_its_plain_twin(use, save, save_16, scene, tmp_path, kind):
    twin, exif = save("twin.png", scene), Image.Exif()
    exif[0x0112] = 6
    if kind == "16 bits":
        path = save_16("a.tif", scene.astype(np.uint16) * 257)
    elif kind == "turned":
        path = save("a.png", np.rot90(scene), exif=exif)
    elif kind == "cmyk":
        path = save("a.tif", Image.fromarray(scene).convert("CMYK"))
    elif kind == "selection":
        tifffile.imwrite(
            path := tmp_path / "a.tif", np.dstack([scene, scene[..., 0] * 0]), photometric="rgb", extrasamples=[0]
        )
    elif kind in _OTHERS:
        path = save(kind, scene, **_OTHERS[kind])
    else:
        path = shutil.copy(twin, tmp_path / kind)
    # Resampling rounds a little differently in 16 bits, and along the other axis.
    assert np.abs(use(path) - use(twin)).mean() <= (2 if kind in ("16 bits", "turned") else 0)


def test_a_profile_is_honoured_in_a_style(paint, save, scene, wide):
    plain, own = save("plain.png", scene), wide.encode(scene)
    expected = paint(plain, plain)
    tagged = np.abs(paint(plain, save("a.png", own, icc_profile=wide.profile)) - expected).mean()
    assert tagged < min(2, np.abs(paint(plain, save("b.png", own)) - expected).mean() / 2)


def test_the_output_and_its_profile_agree(paint, save, scene, wide, tmp_path):
    expected = paint(save("plain.png", scene))
    painted = paint(save("a.png", wide.encode(scene), icc_profile=wide.profile))
    assert Image.open(tmp_path / "out.png").info["icc_profile"] == wide.profile
    assert np.abs(painted - wide.encode(expected)).mean() < min(2, np.abs(painted - expected).mean())


def test_a_wide_gamut_photo_keeps_its_colours_through_pillows_save(stylizer, save, scene, wide, tmp_path):
    photo = save("a.png", wide.encode(scene), icc_profile=wide.profile)
    stylizer(photo, strength=0).save(tmp_path / "x.jpg", quality=100, subsampling=0)
    assert "icc_profile" not in Image.open(tmp_path / "x.jpg").info
    assert np.abs(np.asarray(Image.open(tmp_path / "x.jpg"), int) - scene).mean() < 1.2


def test_a_raw_file_is_counted_in_a_folder(stylizer, save, scene, tmp_path):
    save("a.png", scene), save("b.DNG", scene, format="TIFF")
    report = mogao.paint_folder(tmp_path, tmp_path / "out", stylizer=stylizer)
    assert report.painted == [tmp_path / "out/a.png"]
    assert "raw file" in report.failed[tmp_path / "b.DNG"]


def test_colours_beyond_srgb_are_untouched_where_nothing_is_painted(paint, save, noise, wide, thin_strips):
    pixels, mask = noise(60, 90, 3), np.zeros((60, 90), bool)
    mask[20:40, 30:] = True
    path = save("a.png", pixels, icc_profile=wide.profile)
    masked = paint(path, mask=save("mask.png", mask))
    assert np.array_equal(paint(path, strength=0), pixels)
    assert np.array_equal(masked[~mask], pixels[~mask])
    assert np.array_equal(masked[mask], paint(path)[mask])


def test_a_profile_that_does_not_fit_gets_one_warning(use, save, scene, wide):
    grey = scene[..., 0]
    with pytest.warns(UserWarning, match="does not fit") as said:
        painted = use(save("a.tif", grey, icc_profile=wide.profile))
    assert len(said) == 1
    assert np.array_equal(painted, use(save("twin.png", grey)))


def test_hidden_pixels_change_nothing(use, save, scene, noise):
    alpha = np.tile(np.interp(np.arange(90), [30, 50], [0, 255]).astype(np.uint8), (60, 1))
    other = np.where(alpha[..., None] > 0, scene, noise(60, 90, 3))
    painted = use(save("a.png", np.dstack([scene, alpha])))
    assert np.array_equal(painted, use(save("b.png", np.dstack([other, alpha]))))
    if use.role == "content":
        assert np.array_equal(painted[..., 3], alpha)


@pytest.mark.parametrize("level", [0, 128, 255, None])
def test_grey_and_flat_pictures_are_painted_sensibly(paint, save, scene, level):
    path = save("a.png", scene[..., 0] if level is None else np.full((60, 90), level, np.uint8))
    assert paint(path).mean() > 10
    assert level == 0 or paint(save("plain.png", scene), path).mean() > 40


@pytest.mark.parametrize("name", ["out.png", "out.tif"])
def test_16_bits_stay_16_bits(paint, save_16, name):
    ramp = np.linspace(9000, 56000, 60 * 90).astype(np.uint16).reshape(60, 90)
    path = save_16("a.png", ramp)
    assert len(np.unique(paint(path, name=name)[..., 1])) > 256
    assert np.array_equal(paint(path, name=name, strength=0)[..., 1], ramp)


@pytest.mark.parametrize("fault", ["cut off", "empty", "several pages"])
def test_a_file_that_cannot_be_read_whole_is_named_and_nothing_is_written(use, save, scene, tmp_path, fault):
    if fault == "several pages":
        path = save("bad.tif", scene, save_all=True, append_images=[Image.fromarray(scene)])
    else:
        path = save("bad.jpg", scene, quality=98)
        path.write_bytes(path.read_bytes()[: 0 if fault == "empty" else 1500])
    with pytest.raises(MogaoError, match=rf"bad\..*{fault}"):
        use(path)
    assert {each.name for each in tmp_path.iterdir()} == {path.name, "plain.png"}


@pytest.mark.parametrize("linked", [False, True])
def test_no_input_is_overwritten(use, save, scene, tmp_path, linked):
    path = save("a.png" if linked else "out.png", scene)
    if linked:
        (tmp_path / "out.png").symlink_to(path)
    with pytest.raises(MogaoError, match="would overwrite the input"):
        use(path)
    assert np.array_equal(Image.open(path), scene)


def test_the_pixels_are_the_same_each_time_and_however_the_picture_is_cut(paint, save, scene, request):
    path, options = save("a.png", scene), {"size": 200, "strength": 0.7}
    whole = paint(path, mask=path, **options)
    assert np.array_equal(paint(path, mask=path, name="out[1].tif", **options), whole)
    request.getfixturevalue("thin_strips")
    assert np.abs(paint(path, mask=path, **options) - whole).max() <= 1


def test_an_archival_pyramid_keeps_its_depth_profile_and_dpi(paint, scene, wide, tmp_path):
    scan = pyvips.Image.new_from_array(scene.astype(np.uint16) * 257).copy(interpretation="rgb16", xres=600 / 25.4)
    scan = scan.copy(yres=scan.xres)
    scan.set_type(pyvips.GValue.blob_type, "icc-profile-data", wide.profile)
    scan.tiffsave(tmp_path / "scan.tif", bigtiff=True)
    paint(tmp_path / "scan.tif", name="out.tif", size=600, pyramid=True)
    with Image.open(tmp_path / "out.tif") as out:
        assert (out.size, out.n_frames, out.tag_v2[258], out.tag_v2[322]) == ((600, 400), 3, (16, 16, 16), 256)
        assert (out.info["icc_profile"], out.info["dpi"]) == (wide.profile, pytest.approx((600, 600)))
