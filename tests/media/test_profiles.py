"""Colours that a file names without a profile. The expected values are worked out from each standard."""

import struct
from pathlib import Path

import numpy as np
import pytest
import pyvips
from PIL import Image, PngImagePlugin

from mogao.media.arrays import as_picture
from mogao.media.pictures import open_picture
from mogao.media.writing import write_picture

FROM_709 = {  # ITU-R BT.2087 and SMPTE EG 432
    1: np.eye(3),
    9: np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]),
    12: np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]),
}
P3_CHUNK = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)


def light_of(srgb):
    return np.where(srgb > 10.3, ((srgb / 255 + 0.055) / 1.055) ** 2.4, srgb / 255 / 12.92)


def hlg(light):
    shown = light * 0.203
    scene = shown / (shown @ [0.2627, 0.6780, 0.0593])[..., None] ** (1 / 6)
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


def pq(light):
    power = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


CURVES = {
    8: lambda light: light,
    13: lambda light: np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light),
    16: pq,
    18: hlg,
}


def in_8_bits(signal):
    return (signal * 255).round().astype(np.uint8)


def save_png(path, pixels, **chunks):
    info = PngImagePlugin.PngInfo()
    for name, body in chunks.items():
        info.add(name.encode(), body)
    Image.fromarray(pixels).save(path, pnginfo=info)
    return path


def error_of(source, expected):
    picture = as_picture(source)
    return np.abs(picture.reduced(*picture.size).astype(int) - expected).mean()


@pytest.mark.parametrize("suffix", [".png", ".avif", ".heic"])
@pytest.mark.parametrize(("primaries", "transfer"), [(1, 13), (12, 13), (9, 13), (1, 8), (9, 16), (9, 18), (12, 16)])
def test_cicp_and_nclx(tmp_path, scene, suffix, primaries, transfer):
    path, is_hdr = tmp_path / f"a{suffix}", transfer > 15
    # HDR is shown as video is, with a gamma of 2.4, and unchanged up to half of white.
    scene = scene.clip(0, 185)
    light = (scene / 255) ** 2.4 if is_hdr else light_of(scene)
    stored = in_8_bits(CURVES[transfer](light @ FROM_709[primaries].T))
    if suffix == ".png":
        save_png(path, stored, cICP=bytes([primaries, transfer, 0, 1]))
    else:
        options = {"subsampling": "4:4:4", "speed": 10} if suffix == ".avif" else {"chroma": 444}
        Image.fromarray(stored).save(path, quality=100, **options)
        before, _, after = path.read_bytes().partition(b"nclx")
        path.write_bytes(before + b"nclx" + struct.pack(">HH", primaries, transfer) + after[4:])
    tolerance = 3.5 if is_hdr and suffix != ".png" else 1.5  # Eight bits of YUV are coarse for HDR.
    assert error_of(path, scene) < tolerance
    picture = open_picture(path)
    assert (picture.profile is not None) == (primaries != 1 and not is_hdr)
    write_picture(tmp_path / "out.png", picture.strips(), picture)
    assert error_of(tmp_path / "out.png", scene) < tolerance


def test_narrow_range(tmp_path, scene):
    assert (
        error_of(save_png(tmp_path / "a.png", in_8_bits((16 + scene / 255 * 219) / 255), cICP=b"\1\x0d\0\0"), scene) < 1
    )


@pytest.mark.parametrize("opened", [Path, Image.open])
@pytest.mark.parametrize(("gamma", "kind"), [(1.0, "RGB"), (1.8, "RGB"), (1.8, "grey"), (1.8, "P3"), (2.2, "P3")])
def test_gamma_and_chromaticities(tmp_path, scene, opened, gamma, kind):
    scene = scene[..., :1] if kind == "grey" else scene
    light, more = (light_of(scene) @ FROM_709[12].T, {"cHRM": P3_CHUNK}) if kind == "P3" else (light_of(scene), {})
    stored = in_8_bits(light ** (1 / gamma)).squeeze()
    path = save_png(tmp_path / "a.png", stored, gAMA=struct.pack(">I", round(1e5 / gamma)), **more)
    assert error_of(opened(path), scene) < 0.7


@pytest.mark.parametrize(
    "chunks",
    [
        {
            "gAMA": struct.pack(">I", 45455),
            "cHRM": struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000),
        },
        {"gAMA": struct.pack(">I", 100_000), "cHRM": P3_CHUNK, "sRGB": b"\0"},
        {"gAMA": bytes(4), "cHRM": bytes(32)},
    ],
)
def test_chunks_that_mean_srgb_or_nothing_change_nothing(tmp_path, scene, chunks):
    assert error_of(save_png(tmp_path / "a.png", scene, **chunks), scene) == 0


@pytest.mark.parametrize("opened", [Path, Image.open])
@pytest.mark.parametrize("wide", ["adobe"], indirect=True)
@pytest.mark.parametrize(("index", "color_space"), [("R03", 0xFFFF), ("R98", 1), ("R03", 1)])
def test_a_cameras_adobe_rgb(tmp_path, scene, wide, opened, index, color_space):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: color_space, 0xA005: {1: index}}
    stored = scene if color_space == 1 else wide.encode(scene)
    Image.fromarray(stored).save(tmp_path / "a.jpg", exif=exif, quality=100, subsampling=0)
    assert error_of(opened(tmp_path / "a.jpg"), scene) < 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_an_old_srgb_profile_in_a_png(tmp_path, read, suffix):
    photo = Image.open(Path(__file__).parents[2] / "samples/china.jpg").crop((0, 0, 64, 64))
    photo.save(tmp_path / "a.png")
    picture = open_picture(tmp_path / "a.png")
    assert (picture.profile, picture.space.kept) == (None, photo.info["icc_profile"])
    write_picture(tmp_path / f"out{suffix}", picture.strips(), picture)
    assert np.abs(read(tmp_path / f"out{suffix}").astype(int) - photo).mean() < 1


@pytest.mark.parametrize("suffix", [".webp", ".avif"])
@pytest.mark.parametrize("writer", ["Pillow", "libvips"])
def test_no_resolution_is_invented(tmp_path, scene, suffix, writer):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(scene).save(path) if writer == "Pillow" else pyvips.Image.new_from_array(scene).write_to_file(path)
    assert open_picture(path).dpi is None
