"""Colour spaces: any picture becomes RGB, in its own space if it has one and in sRGB otherwise."""

import io
import re
import tempfile
import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image, ImageCms

from mogao.media import rgb_spaces, vips
from mogao.media.exif import is_adobe_rgb

_MODES = {"b-w": "L", "grey16": "L", "cmyk": "CMYK", "labs": "LAB"}


@dataclass(frozen=True)
class ColorTags:
    """All that a file says of its colours. The first of these that it has decides."""

    profile: bytes | None = None
    cicp: tuple[int, int] | None = None
    """The primaries and the transfer function, by the numbers of ITU-T H.273."""
    gamma: float | None = None
    chromaticities: rgb_spaces.Chromaticities | None = None
    exif: bytes | None = None


@dataclass(frozen=True)
class Space:
    """How a picture's stored values are to be read. By default they are sRGB."""

    converted_from: bytes | None = None
    """A grey, CMYK or input-only profile, or sRGB with another gamma. The pixels become sRGB as they are read."""
    kept: bytes | None = None
    """An RGB profile. The pixels stay in its space, and the output carries it."""
    is_srgb: bool = True
    hdr: tuple[int, int] | None = None
    """The `cicp` of an HDR picture. Its pixels are tone-mapped to sRGB as they are read."""


def space_of(image: pyvips.Image, tags: ColorTags, name: str) -> Space:
    """The space of a picture as it was loaded, with a warning if its profile is of no use."""
    mode = _mode(image)
    in_profile = re.search(rb"cicp\0{4}(.)(.)", tags.profile or b"", re.DOTALL)
    cicp = (ord(in_profile[1]), ord(in_profile[2])) if in_profile else tags.cicp
    if cicp and cicp[1] in (rgb_spaces.PQ, rgb_spaces.HLG):
        return Space(hdr=cicp)
    if mode == "LAB":
        return Space()
    if not tags.profile:
        return Space() if mode == "CMYK" else _named_space(tags, is_grey=mode == "L")
    space = _profile_space(tags.profile, mode)
    if space is None:
        warnings.warn(f"{name}: its colour profile does not fit its pixels and is ignored", stacklevel=2)
    return space or Space()


def _named_space(tags: ColorTags, is_grey: bool) -> Space:
    """The space of a picture that has no profile."""
    name, chromaticities, gamma = "RGB", tags.chromaticities, tags.gamma
    if tags.cicp:
        chromaticities, gamma = rgb_spaces.PRIMARIES.get(tags.cicp[0]), rgb_spaces.GAMMAS.get(tags.cicp[1])
    elif is_adobe_rgb(tags.exif):
        name, chromaticities, gamma = "Compatible with Adobe RGB (1998)", rgb_spaces.ADOBE_RGB, rgb_spaces.ADOBE_GAMMA
    if gamma and not 0.1 <= gamma <= 10:
        gamma = None
    if chromaticities and not is_grey and rgb_spaces.differs_from_srgb(chromaticities):
        return Space(kept=rgb_spaces.icc_profile(name, chromaticities, gamma), is_srgb=False)
    if gamma and abs(gamma - 2.2) > 0.05:  # Programs that write sRGB call its curve 2.2.
        return Space(converted_from=rgb_spaces.icc_profile(name, rgb_spaces.SRGB, gamma))
    return Space()


def _mode(image: pyvips.Image) -> str:
    return _MODES.get(image.interpretation, "L" if image.bands < 3 else "RGB")


@lru_cache(maxsize=16)
def _profile_space(data: bytes, mode: str) -> Space | None:
    # libvips would put another profile in a bad one's place without a word, so Pillow is asked.
    srgb = ImageCms.createProfile("sRGB")
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(data))
        inward = ImageCms.buildTransform(profile, srgb, mode, "RGB", ImageCms.Intent.RELATIVE_COLORIMETRIC)
    except (OSError, ImageCms.PyCMSError):
        return None
    writable = profile.profile.is_intent_supported(ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Direction.OUTPUT)
    if mode != "RGB" or not writable:
        return Space(converted_from=data)
    cube = (np.indices((16, 16, 16)).reshape(3, 64, 64).transpose(1, 2, 0) * 17).astype(np.uint8)
    moved = np.asarray(inward.apply(Image.fromarray(cube)), dtype=int) - cube
    return Space(kept=data, is_srgb=bool(np.abs(moved).mean() < 0.5))


def to_rgb(image: pyvips.Image, space: Space) -> pyvips.Image:
    """A picture as it was loaded -> RGB or RGBA, of 8 or 16 bits."""
    mode = _mode(image)
    if mode == "LAB":
        return _from_lab(image)
    white, channels = vips.white(image), len(mode)
    color = image[:channels] if image.bands > channels else image
    if mode == "L" and not (space.converted_from and space.converted_from[16:20] == b"GRAY"):
        color = color.bandjoin([color, color]).copy(interpretation="rgb16" if white > 255 else "srgb")
    if space.converted_from:
        color = _transform(color, space.converted_from, "srgb")
    elif mode == "CMYK":  # With no profile to say which inks, this is how browsers show it.
        color = ((white - color[:3]) * (white - color[3]) / white + 0.5).cast(image.format)
    rgb = color.bandjoin(image[channels]) if image.bands > channels else color
    return rgb.copy(interpretation="rgb16" if white > 255 else "srgb")


def _from_lab(image: pyvips.Image) -> pyvips.Image:
    """The white of a Lab file is D50, and libvips' own conversion takes it for D65."""
    xyz = image[:3].LabS2Lab().Lab2XYZ(temp=list(rgb_spaces.D50_XYZ))
    light = xyz.recomb(np.linalg.inv(rgb_spaces.to_d50_xyz(rgb_spaces.SRGB)).tolist())
    is_deep = vips.field(image, "bits-per-sample") != 8
    rgb = light.copy(interpretation="scrgb").colourspace("rgb16" if is_deep else "srgb")
    if image.bands == 3:
        return rgb
    return rgb.bandjoin(((image[3].cast("int") & 0xFFFF) >> (0 if is_deep else 8)).cast(rgb.format))


def tone_map(pixels: np.ndarray, space: Space) -> np.ndarray:
    """RGB or RGBA from `to_rgb` -> the same with no HDR left, just as for a frame of video."""
    if space.hdr is None:
        return pixels
    from mogao.color.lut import look_up  # Files are checked before Numba is loaded.
    from mogao.media.hdr import tone_table

    primaries, transfer = space.hdr
    table = tone_table(transfer, primaries)
    assert table is not None
    return look_up(table, pixels)


def to_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """uint8 or uint16 [h, w, 3|4] in the space of `profile` -> the same in sRGB."""
    return vips.to_array(_transform(vips.from_array(pixels), profile, "srgb")) if profile else pixels


def from_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """uint8 or uint16 [h, w, 3|4] in sRGB -> the same in the space of `profile`."""
    if not profile:
        return pixels
    with tempfile.TemporaryDirectory() as folder:  # libvips takes an output profile only by name.
        file = Path(folder, "profile.icc")
        file.write_bytes(profile)
        return vips.to_array(_transform(vips.from_array(pixels), None, str(file)))


def _transform(image: pyvips.Image, source: bytes | None, target: str) -> pyvips.Image:
    options = {"depth": 16 if image.format == "ushort" else 8, "black_point_compensation": True}
    if source is None:
        return image.icc_transform(target, input_profile="srgb", **options)
    image = image.copy()
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", source)
    return image.icc_transform(target, embedded=True, **options)


def to_hex(rgb: np.ndarray) -> str:
    """One colour, as `#rrggbb`."""
    return f"#{to_8_bits(rgb).tobytes().hex()}"


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    """uint8, uint16 or float from 0 to 1 -> the nearest uint8."""
    if pixels.dtype == np.uint8:
        return pixels
    scaled = pixels * np.float32(255 / vips.full_scale(pixels.dtype)) + np.float32(0.5)
    return scaled.clip(0, 255, out=scaled).astype(np.uint8)
