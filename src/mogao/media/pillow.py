"""From Pillow's pictures, and the `info` that its plug-ins give, to libvips."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyvips
from PIL import Image

from mogao.media import vips
from mogao.media.profiles import ColorTags

_FIELDS = {"icc_profile": "icc-profile-data", "exif": "exif-data", "xmp": "xmp-data"}


def pixels_of(picture: Image.Image) -> np.ndarray:
    """[h, w, bands] of grey, RGB, CMYK or Lab, with or without alpha."""
    if picture.mode.startswith("I"):
        pixels = np.asarray(picture).clip(0, 65535).astype(np.uint16)
    elif picture.mode in ("F", "CMYK", "LAB"):
        pixels = np.dstack([np.asarray(band) for band in picture.split()])
    else:
        mode = ("L" if picture.mode in ("1", "L", "LA", "La") else "RGB") + "A" * picture.has_transparency_data
        pixels = np.asarray(picture if picture.mode == mode else picture.convert(mode))
    return np.atleast_3d(pixels)


def in_mode(image: pyvips.Image, mode: str) -> pyvips.Image:
    """Unsigned samples, marked as CMYK or Lab if that is their mode."""
    if mode != "LAB":
        return image.copy(interpretation="cmyk") if mode == "CMYK" else image
    white = vips.white(image)
    # libvips has lightness in 15 bits, and a and b in 16, with a sign.
    scales, offsets = [32767 / white, *[65536 / (white + 1)] * 2, 65535 / white], [0, 32768, 32768, 0]
    lab = (image * scales[: image.bands] - offsets[: image.bands]).cast("int").copy(interpretation="labs")
    lab.set_type(pyvips.GValue.gint_type, "bits-per-sample", white.bit_length())
    return lab


def from_pillow(picture: Image.Image) -> pyvips.Image:
    return with_metadata(in_mode(vips.from_array(pixels_of(picture)), picture.mode), picture.info)


def with_metadata(image: pyvips.Image, info: Mapping[Any, Any]) -> pyvips.Image:
    """For a picture that its decoder has already turned upright."""
    image = image.copy()
    for key, name in _FIELDS.items():
        if block := info.get(key):
            image.set_type(pyvips.GValue.blob_type, name, block.encode() if isinstance(block, str) else block)
    image.set_type(pyvips.GValue.gint_type, "orientation", 1)  # libvips has just taken it from the EXIF.
    across, down = info.get("dpi") or (0, 0)
    return image.copy(xres=across / 25.4, yres=down / 25.4) if 0 < across < 1e6 and 0 < down < 1e6 else image


def color_tags(info: Mapping[Any, Any]) -> ColorTags:
    if nclx := info.get("nclx_profile"):
        return ColorTags(info.get("icc_profile"), (nclx["color_primaries"], nclx["transfer_characteristics"]))
    if "srgb" in info:
        return ColorTags(info.get("icc_profile"))
    gamma = 1 / info["gamma"] if info.get("gamma") else None
    return ColorTags(info.get("icc_profile"), None, gamma, info.get("chromaticity"), info.get("exif"))
