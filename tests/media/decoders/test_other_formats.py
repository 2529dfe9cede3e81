import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from mogao import MogaoError
from mogao.media.decoders import bmp
from mogao.media.pictures import open_picture

LOSSLESS = {".heic": {"quality": -1, "chroma": 444, "matrix_coefficients": 0}, ".jxl": {"lossless": True}, ".bmp": {}}


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [*((suffix, mode) for suffix in LOSSLESS for mode in ("RGB", "L")), (".heic", "RGBA"), (".jxl", "RGBA")],
)
def test_pixels_are_read_whatever_the_name(tmp_path, noise, read, thin_strips, suffix, mode):
    picture = Image.fromarray(noise(47, 33, 4)).convert(mode)
    picture.save(tmp_path / f"a{suffix}", **LOSSLESS[suffix])
    path = (tmp_path / f"a{suffix}").rename(tmp_path / "\udcff[1].jpg")
    assert np.array_equal(read(path), picture.convert("RGBA" if mode == "RGBA" else "RGB"))
    assert open_picture(path).has_alpha == (mode == "RGBA")


@pytest.mark.parametrize("suffix", [".heic", ".jxl"])
def test_the_profile_rights_and_dpi_are_read(tmp_path, scene, wide, suffix):
    exif, picture = Image.Exif(), Image.fromarray(scene)
    exif.update({0x8298: "Owner", 0x011A: 300, 0x011B: 300, 0x0128: 2})
    if suffix == ".jxl":  # The plug-in writes a profile only in a JPEG that it packs.
        picture.save(tmp_path / "a.jpg", exif=exif, icc_profile=wide.profile, dpi=(300, 300))
        picture = Image.open(tmp_path / "a.jpg")
    picture.save(tmp_path / f"a{suffix}", exif=exif.tobytes(), icc_profile=wide.profile, lossless_jpeg=True)
    found = open_picture(tmp_path / f"a{suffix}")
    assert (found.profile, found.rights.copyright, found.dpi) == (wide.profile, "Owner", pytest.approx((300, 300)))


@pytest.mark.parametrize("compressed", [False, True])
def test_the_rights_in_a_jpeg_xl_are_read(tmp_path, scene, compressed):
    exif = Image.Exif()
    exif[0x8298] = "Owner"
    Image.fromarray(scene).save(tmp_path / "a.jxl", exif=exif.tobytes(), compress_metadata=compressed)
    assert open_picture(tmp_path / "a.jxl").rights.copyright == "Owner"


def test_a_heic_of_10_bits_keeps_them(tmp_path, noise, read):
    pixels = noise(32, 32, 4, dtype=np.uint16)
    pixels[..., 3] = 65535
    pillow_heif.from_bytes("RGBA;16", (32, 32), pixels.tobytes()).save(tmp_path / "a.heic", **LOSSLESS[".heic"])
    assert np.abs(read(tmp_path / "a.heic").astype(int) - pixels).max() < 64
    assert (read(tmp_path / "a.heic")[..., 3] == 65535).all()


def test_a_second_picture_in_a_heic_is_named(tmp_path, scene, read):
    options = {"append_images": [Image.fromarray(scene)], "primary_index": 1, **LOSSLESS[".heic"]}
    Image.fromarray(~scene).save(tmp_path / "a.heic", save_all=True, **options)
    with pytest.warns(UserWarning, match="holds 2 pictures"):
        assert np.array_equal(read(tmp_path / "a.heic"), scene)


def jxl_header(*fields):
    """(value, bits), from the lowest bit up."""
    bits = "".join(f"{value:0{length}b}"[::-1] for value, length in fields)
    return b"\xff\x0a" + int(bits[::-1], 2).to_bytes(30, "little")


@pytest.mark.parametrize("boxed", [False, True])
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ([(0, 1), (2, 2), (29_999, 18), (4, 3)], "45,000 × 30,000 pixels is over the limit of 250 megapixels"),
        ([(1, 1), (3, 5), (1, 3), (0, 1), (1, 1), (0, 3), (0, 1), (0, 1), (1, 1)], "several pages or frames"),
    ],
)
def test_a_jpeg_xl_is_judged_before_it_is_decoded(tmp_path, fields, cause, boxed):
    container = b"\0\0\0\x0cJXL \r\n\x87\n\0\0\0\x14ftypjxl \0\0\0\0jxl \0\0\0\0jxlc"
    (tmp_path / "a.jxl").write_bytes(container * boxed + jxl_header(*fields))
    with pytest.raises(MogaoError, match=cause):
        open_picture(tmp_path / "a.jxl")


def test_a_bmp_is_judged_before_it_is_decoded(tmp_path):
    Image.new("RGB", (1, 1)).save(path := tmp_path / "a.bmp")
    path.write_bytes(path.read_bytes()[:18] + struct.pack("<ii", 20_000, 20_000) + path.read_bytes()[26:])
    with pytest.raises(MogaoError, match="over the limit of 250 megapixels"):
        open_picture(path)


def test_a_picture_is_decoded_once_and_only_the_latest_is_held(tmp_path, scene, monkeypatch):
    decoded, decode = [], bmp.BmpDecoder.decode
    monkeypatch.setattr(bmp.BmpDecoder, "decode", lambda self: decoded.append(self.path.stem) or decode(self))
    for name in "ab":
        Image.fromarray(scene).save(tmp_path / f"{name}.bmp")
    first = open_picture(tmp_path / "a.bmp")
    first.reduced(9, 6), list(first.strips())
    open_picture(tmp_path / "b.bmp"), first.reduced(9, 6)
    assert decoded == ["a", "b", "a"]
