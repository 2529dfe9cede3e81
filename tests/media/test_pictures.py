import struct
import zlib

import numpy as np
import pytest
import pyvips
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from mogao import MogaoError
from mogao.media import profiles
from mogao.media.arrays import as_picture, join
from mogao.media.pictures import open_picture


def whole(picture, size=None):
    return join(picture.strips(size), (size or picture.size)[1])


def apart(one, other):
    return np.abs(np.asarray(one, float) - other)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1"])
def test_strips_are_what_pillow_decodes(tmp_path, noise, thin_strips, suffix, mode):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(noise(47, 33, 4)).convert("RGBA" if "A" in mode else "RGB").convert(mode).save(path)
    with Image.open(path) as expected:
        assert np.array_equal(whole(open_picture(path)), expected.convert("RGBA" if "A" in mode else "RGB"))


@pytest.mark.parametrize("suffix", [".png", ".gif"])
def test_palette_transparency_is_alpha(tmp_path, scene, suffix):
    palette = Image.fromarray(scene).quantize(8)
    palette.save(tmp_path / f"a{suffix}", transparency=0)
    assert np.array_equal(whole(open_picture(tmp_path / f"a{suffix}"))[..., 3] == 0, np.asarray(palette) == 0)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic"])
def test_orientation(tmp_path, scene, thin_strips, orientation, suffix):
    path, stored = tmp_path / f"a{suffix}", Image.fromarray(scene)
    stored.getexif()[0x0112] = orientation
    options = {".jpg": {"quality": 100, "subsampling": 0}, ".webp": {"lossless": True}}.get(suffix, {})
    options |= {"quality": -1, "chroma": 444, "matrix_coefficients": 0} if suffix == ".heic" else {}
    stored.save(path, exif=stored.getexif().tobytes(), **options)
    expected = ImageOps.exif_transpose(stored)
    picture, half = open_picture(path), (expected.width // 2, expected.height // 2)
    assert picture.size == expected.size
    assert apart(whole(picture), expected).max() <= (4 if suffix == ".jpg" else 0)
    assert apart(picture.reduced(*half), expected.resize(half, Image.LANCZOS)).mean() < 1
    assert np.array_equal(whole(picture, half), picture.reduced(*half))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.tuples(*[st.integers(1, 3) | st.integers(1, 300)] * 4), st.sampled_from([3, 4]))
def test_any_size_to_any_size_keeps_a_flat_colour(sides, bands):
    picture = as_picture(np.full((*sides[:2], bands), [200, 30, 90, 255][:bands], np.uint8))
    for pixels in picture.reduced(*sides[2:]), whole(picture, sides[2:]):
        assert pixels.shape == (sides[3], sides[2], bands)
        assert apart(pixels, picture.pixels[0, 0]).max() <= 1


@pytest.mark.parametrize("size", [(1357, 905), (300, 200), (101, 67), (45, 30)])
def test_resizing_does_not_shift_the_picture(tmp_path, scene, size):
    large = Image.fromarray(scene).resize((803, 535), Image.BICUBIC)
    large.save(tmp_path / "a.jpg", quality=98, subsampling=0)
    difference = apart(open_picture(tmp_path / "a.jpg").reduced(*size), large.resize(size, Image.LANCZOS))
    shifted = large.transform(large.size, Image.AFFINE, (1, 0, 803 / size[0] / 2, 0, 1, 0), Image.BICUBIC)
    half_a_pixel = apart(shifted.resize(size, Image.LANCZOS), large.resize(size, Image.LANCZOS))
    assert difference.max() < half_a_pixel[:, :-4].max() * 0.7 + 1
    assert difference.mean() < 1.5


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bands", [1, 2, 3, 4])
def test_16_bits_match_their_8_bit_twin(save_16, noise, suffix, bands):
    pixels = noise(20, 30, bands, dtype=np.uint16)
    picture = open_picture(save_16(f"a{suffix}", pixels))
    expected = pixels if bands > 2 else pixels[..., [0, 0, 0, 1][: bands + 2]]
    assert picture.bits == 16
    assert np.array_equal(whole(picture), expected)
    assert apart(picture.reduced(30, 20), expected / 257)[expected[..., -1] > 256].max() <= 0.51


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_matches_its_rgb_twin(tmp_path, scene, suffix):
    Image.fromarray(scene).convert("CMYK").save(tmp_path / f"plain{suffix}")
    assert apart(whole(open_picture(tmp_path / f"plain{suffix}")), scene).mean() < 2

    rgb = pyvips.Image.new_from_array(scene, interpretation="srgb")
    rgb.icc_transform("cmyk", input_profile="srgb", black_point_compensation=True).write_to_file(
        str(tmp_path / f"inks{suffix}")
    )
    inks = open_picture(tmp_path / f"inks{suffix}")
    assert inks.profile is None
    assert apart(whole(inks), scene).mean() < 4


def test_a_profile_is_honoured_and_the_strips_stay_in_its_space(tmp_path, scene, wide):
    own = wide.encode(scene)
    Image.fromarray(own).save(tmp_path / "a.png", icc_profile=wide.profile)
    picture = open_picture(tmp_path / "a.png")
    assert picture.profile == wide.profile
    assert np.array_equal(whole(picture), own)
    assert apart(picture.reduced(90, 60), scene).mean() < 0.7
    assert apart(profiles.from_srgb(scene, wide.profile), own).max() <= 1
    assert apart(profiles.from_srgb(scene.astype(np.uint16) * 257, wide.profile) / 257, own).max() <= 1


def test_an_srgb_profile_needs_no_conversion(tmp_path, scene):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(scene).save(tmp_path / "a.png", icc_profile=profile)
    picture = open_picture(tmp_path / "a.png")
    assert (picture.profile, picture.space.kept) == (None, profile)


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png"])
@pytest.mark.parametrize("fault", ["on grey", "cut off", "nonsense"])
def test_a_profile_that_does_not_fit_is_ignored_with_a_warning(tmp_path, scene, wide, suffix, fault):
    profile = {"on grey": wide.profile, "cut off": wide.profile[:150], "nonsense": b"nonsense" * 40}[fault]
    stored = Image.fromarray(scene).convert("L" if fault == "on grey" else "RGB")
    stored.save(tmp_path / f"a{suffix}", icc_profile=profile)
    with pytest.warns(UserWarning, match=f"a{suffix}: its colour profile does not fit") as said:
        pixels = open_picture(tmp_path / f"a{suffix}").reduced(90, 60)
    assert len(said) == 1
    assert apart(pixels, stored.convert("RGB")).mean() < 3


@pytest.mark.parametrize("size", [(90, 60), (31, 20)])
def test_hidden_pixels_count_for_nothing(tmp_path, noise, size):
    pixels = noise(60, 90, 4)
    pixels[..., 3] = 0
    pixels[20:40, 30:70] = (200, 100, 50, 255)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert apart(open_picture(tmp_path / "a.png").reduced(*size)[..., :3], [200, 100, 50]).max() <= 1


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".gif", ".avif", ".bmp", ".heic", ".jxl"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.5, 0.95])
def test_a_cut_off_file_is_named(tmp_path, noise, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    Image.fromarray(noise(120, 160, 3)).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    for read in whole, lambda picture: picture.reduced(16, 12):
        with pytest.raises(MogaoError, match=rf"^cannot read .*cut{suffix}: [^\n]*(empty|cut off|not a JPEG)[^\n]*$"):
            read(open_picture(path))


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".webp", ".png", ".avif"])
def test_several_frames_are_refused(tmp_path, scene, suffix):
    Image.fromarray(scene).save(tmp_path / f"a{suffix}", save_all=True, append_images=[Image.fromarray(255 - scene)])
    with pytest.raises(MogaoError, match="several pages or frames"):
        open_picture(tmp_path / f"a{suffix}")


def claiming(path, width, height):
    Image.new("RGB", (1, 1)).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    return path


def test_the_pixel_limit_is_judged_from_the_header(tmp_path):
    assert open_picture(claiming(tmp_path / "a.png", 80_000, 60_000)).size == (80_000, 60_000)
    with pytest.raises(MogaoError, match="200,000 × 200,000 pixels is over the limit of 10 gigapixels"):
        open_picture(claiming(tmp_path / "a.png", 200_000, 200_000))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.jp2", "no JPEG 2000"), ("a.txt", "not a JPEG")],
)
def test_a_format_that_cannot_be_read_is_named(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"\0\0\0\x0cjP  \r\n\x87\n" + bytes(200))
    with pytest.raises(MogaoError, match=cause):
        open_picture(tmp_path / name)


def test_what_is_not_a_picture_file_is_named(tmp_path):
    Image.new("F", (4, 4)).save(tmp_path / "float.tif")
    for name, cause in [("missing.png", "No such file"), ("", "a folder"), ("float.tif", "8 or 16 bits")]:
        with pytest.raises(MogaoError, match=cause):
            open_picture(tmp_path / name)


def test_a_changed_file_is_read_afresh(tmp_path):
    for level in 10, 200:
        Image.new("L", (4, 4), level).save(tmp_path / "a.png")
        assert (whole(open_picture(tmp_path / "a.png")) == level).all()
