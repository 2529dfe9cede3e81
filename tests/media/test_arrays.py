import numpy as np
import pytest
from PIL import Image

from mogao import MogaoError
from mogao.media.arrays import as_picture, join, same_kind
from mogao.media.pictures import open_picture


def there_and_back(source):
    picture = as_picture(source)
    return same_kind(source, picture.strips(), picture, picture.size)


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_an_array_comes_back_as_it_was(noise, thin_strips, dtype, channels):
    levels = np.maximum(noise(30, 40, *channels), 1)
    pixels = (levels * {"u1": 1, "u2": 257.0, ">u2": 257.0}.get(dtype, 1 / 255)).astype(dtype)[::-1]
    order = {(3,): [0, 1, 2], (4,): [0, 1, 2, 3], (2,): [0, 0, 0, 1]}.get(channels, [0, 0, 0])
    back = there_and_back(pixels)
    assert back.dtype.char == pixels.dtype.char
    assert np.array_equal(back, np.atleast_3d(pixels)[..., order])
    assert np.array_equal(as_picture(pixels).reduced(40, 30), np.atleast_3d(levels[::-1])[..., order])
    halved, twin = as_picture(pixels).reduced(20, 15), as_picture(levels[::-1]).reduced(20, 15)
    assert np.abs(halved.astype(int) - twin).mean() < 1


def test_an_rgb_array_of_the_right_size_is_not_copied(scene):
    assert np.shares_memory(as_picture(scene).reduced(90, 60), scene)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((3, 20, 20), np.uint8), "1 to 4 channels"),
        (np.zeros(5, np.uint8), "height, width"),
        (np.zeros((0, 5, 3), np.uint8), "no pixels"),
        (np.zeros((5, 5), np.int64), "not int64"),
        (np.full((5, 5), 255.0), "between 0 and 1"),
        (np.full((5, 5), np.nan), "nan"),
        ([[1]], "not list"),
    ],
)
def test_what_is_not_a_picture_is_named(source, cause):
    with pytest.raises(MogaoError, match=cause):
        as_picture(source)


@pytest.mark.parametrize(
    "mode", ["1", "L", "LA", "P", "PA", "RGBA", "RGBX", "RGBa", "CMYK", "YCbCr", "HSV", "LAB", "F"]
)
def test_any_pil_mode(scene, mode):
    source = Image.fromarray(scene).convert({"PA": "P", "RGBa": "RGBA", "F": "L"}.get(mode, "RGB")).convert(mode)
    back = there_and_back(source)
    assert back.mode == ("RGBA" if mode in ("LA", "PA", "RGBA", "RGBa") else "RGB")
    expected = scene if mode == "LAB" else source.convert(back.mode)  # Pillow's way back from Lab is coarse.
    assert np.abs(np.asarray(back, int) - expected).mean() <= (mode == "LAB")


@pytest.mark.parametrize("kind", ["turned", "profile", "palette", "16 bits", "cmyk"])
def test_a_pil_picture_is_read_as_its_file_is(tmp_path, scene, wide, kind):
    picture, exif = Image.fromarray(scene), Image.Exif()
    exif[0x0112] = 7
    name, picture, options = {
        "turned": ("a.jpg", picture, {"exif": exif}),
        "profile": ("a.png", picture, {"icc_profile": wide.profile}),
        "palette": ("a.png", picture.quantize(8), {"transparency": 2}),
        "16 bits": ("a.png", Image.fromarray(scene[..., 0].astype(np.uint16) * 257), {}),
        "cmyk": ("a.tif", picture.convert("CMYK"), {}),
    }[kind]
    picture.save(tmp_path / name, **options)
    held, file = as_picture(Image.open(tmp_path / name)), open_picture(tmp_path / name)
    assert (held.size, held.profile, held.bits) == (file.size, file.profile, file.bits)
    assert np.array_equal(join(held.strips(), held.height), join(file.strips(), file.height))
    assert np.array_equal(held.reduced(*held.size), file.reduced(*file.size))
    back = there_and_back(Image.open(tmp_path / name))
    visible = file.reduced(*file.size)[..., -1] > 0
    assert np.array_equal(np.asarray(back)[visible], file.reduced(*file.size)[visible])
    assert 0x0112 not in back.getexif()


def test_a_cut_off_pil_picture_is_named(tmp_path, scene):
    Image.fromarray(scene).save(tmp_path / "a.png")
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:200])
    with Image.open(tmp_path / "a.png") as picture, pytest.raises(MogaoError, match=r"a\.png.*truncated"):
        as_picture(picture)
