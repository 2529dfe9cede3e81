"""Colour spaces: any picture becomes RGB, in its own space if it has one and in sRGB otherwise."""

import io
import tempfile
import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image, ImageCms

from mogao.media import vips

_MODES = {"b-w": "L", "grey16": "L", "cmyk": "CMYK", "labs": "LAB"}


@dataclass(frozen=True)
class Space:
    """What a picture's ICC profile is good for. With neither field, its pixels are taken as sRGB."""

    converted_from: bytes | None = None
    """A grey, CMYK or input-only profile. The pixels are converted to sRGB as they are read."""
    kept: bytes | None = None
    """An RGB profile. The pixels stay in its space, and the output carries it."""
    is_srgb: bool = True


def space_of(image: pyvips.Image, name: str, declared: bool = False) -> Space:
    """Judge the profile of a picture as it was loaded, with a warning if it is of no use.

    `declared` says that the file has a profile, although its decoder may have thrown it away.
    """
    profile, mode = vips.field(image, "icc-profile-data"), _mode(image)
    if not (profile or declared) or mode == "LAB":
        return Space()
    space = _judge(profile, mode) if profile else None
    if space is None:
        warnings.warn(f"{name}: its colour profile does not fit its pixels and is ignored", stacklevel=2)
    return space or Space()


def _mode(image: pyvips.Image) -> str:
    return _MODES.get(image.interpretation, "L" if image.bands < 3 else "RGB")


@lru_cache(maxsize=16)
def _judge(data: bytes, mode: str) -> Space | None:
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
        return image.colourspace("rgb16")
    white, channels = (65535 if image.format == "ushort" else 255), len(mode)
    color = image[:channels] if image.bands > channels else image
    if space.converted_from:
        color = _transform(color, space.converted_from, "srgb")
    elif mode == "CMYK":  # With no profile to say which inks, this is how browsers show it.
        color = ((white - color[:3]) * (white - color[3]) / white + 0.5).cast(image.format)
    elif mode == "L":
        color = color.bandjoin([color, color])
    rgb = color.bandjoin(image[channels]) if image.bands > channels else color
    return rgb.copy(interpretation="rgb16" if white > 255 else "srgb")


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


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    """uint8, uint16 or float from 0 to 1 -> the nearest uint8."""
    if pixels.dtype == np.uint8:
        return pixels
    scaled = pixels * np.float32(255 / vips.full_scale(pixels.dtype)) + np.float32(0.5)
    return scaled.clip(0, 255, out=scaled).astype(np.uint8)
