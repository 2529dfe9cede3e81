"""Pictures in memory: PIL and NumPy in, and the same kind out."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyvips
from PIL import Image, ImageCms, ImageOps

from mogao.errors import MogaoError
from mogao.media import pillow, profiles, vips
from mogao.media.formats import check_size
from mogao.media.pictures import Picture, open_picture
from mogao.media.tensors import from_tensor
from mogao.storage import PathLike

PictureLike = PathLike | Image.Image | np.ndarray | Picture

_OVERSHOOT = 0.25  # Resampling leaves floats a little outside 0 to 1. Further out, they are on another scale.


@dataclass(kw_only=True, eq=False)
class PictureArray(Picture):
    """`pixels` is [height, width, 3|4], of uint8, uint16, float32 or float64."""

    pixels: np.ndarray

    def strips(self, size: vips.Size | None = None, kernel: str = "lanczos3") -> vips.Strips:
        if size in (None, self.size):
            return ((top, self.pixels[top : top + rows]) for top, rows in vips.cuts(*self.size))
        return super().strips(size, kernel)

    def _whole(self, size: vips.Size) -> np.ndarray:
        return self.pixels if size == self.size else super()._whole(size)

    def _stored(self, reduction: float) -> pyvips.Image:
        return vips.from_array(self.pixels)


def as_picture(source: PictureLike) -> Picture:
    """A path, a PIL picture, a CHW tensor, or an HW or HWC array of bool, uint8, uint16 or floats from 0 to 1."""
    source = from_tensor(source)
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        return open_picture(source)
    if isinstance(source, Image.Image):
        return _from_pil(source)
    if isinstance(source, np.ndarray):
        return _from_array(_rgb(_checked(source)), "the array", profiles.Space())
    raise MogaoError(f"a picture is a path, a PIL picture or an array, not {type(source).__name__}")


def same_kind(
    source: PictureLike,
    strips: Iterable[tuple[int, np.ndarray]],
    like: Picture,
    size: vips.Size,
    dpi: int | None = None,
) -> Any:
    """Join strips into an array of the type of `source` if that is an array, and into a PIL picture otherwise.

    `like` is `as_picture(source)`. Grey comes back as RGB. PIL holds colour in 8 bits only, and gets it in sRGB,
    since its `save` writes no profile to a JPEG or WebP unless told to.
    """
    pixels = join(strips, size[1])
    if isinstance(source, np.ndarray):
        return pixels.astype(source.dtype, copy=False) if source.dtype.kind == "f" else pixels
    picture = Image.fromarray(profiles.to_8_bits(profiles.to_srgb(pixels, like.profile)))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() if like.profile else like.space.kept
    tags = {"icc_profile": profile, "dpi": (dpi, dpi) if dpi else like.dpi}
    picture.info.update({key: value for key, value in tags.items() if value})
    return picture


def join(strips: Iterable[tuple[int, np.ndarray]], height: int) -> np.ndarray:
    """The strips as one array. A lone strip is not copied."""
    whole = None
    for top, strip in strips:
        if whole is None:
            whole = strip if len(strip) == height else np.empty((height, *strip.shape[1:]), strip.dtype)
        if whole is not strip:
            whole[top : top + len(strip)] = strip
    assert whole is not None
    return whole


def _from_array(
    pixels: np.ndarray, name: str, space: profiles.Space, dpi: tuple[float, float] | None = None
) -> PictureArray:
    height, width, bands = pixels.shape
    return PictureArray(
        name=name,
        width=width,
        height=height,
        dtype=pixels.dtype,
        has_alpha=bands == 4,
        space=space,
        dpi=dpi,
        pixels=pixels,
    )


def _checked(array: np.ndarray) -> np.ndarray:
    """[h, w, 1-4], contiguous, of a type that libvips and Numba take."""
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise MogaoError(
            f"an array must be [height, width] or [height, width, 1 to 4 channels], not {list(array.shape)}"
        )
    check_size("the array", array.shape[1], array.shape[0])
    if array.dtype == bool:
        array = array * np.uint8(255)
    if array.dtype.kind == "f":
        low, high = array.min(), array.max()
        if not -_OVERSHOOT <= low <= high <= 1 + _OVERSHOOT:
            raise MogaoError(f"floating-point pixels must lie between 0 and 1, not between {low:g} and {high:g}")
    elif array.dtype.char not in "BH":
        raise MogaoError(f"an array must hold uint8, uint16 or floats from 0 to 1, not {array.dtype}")
    return np.atleast_3d(np.ascontiguousarray(array, array.dtype.char if array.dtype.char in "BHd" else np.float32))


def _rgb(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.shape[2] > 2 else pixels.take([0, 0, *range(pixels.shape[2])], axis=2)


def _from_pil(picture: Image.Image) -> PictureArray:
    name = str(getattr(picture, "filename", "") or "the picture")
    check_size(name, *picture.size)
    try:
        picture.load()
        if picture.getexif().get(0x0112, 1) != 1:
            picture = ImageOps.exif_transpose(picture)
    except OSError as error:
        raise MogaoError(f"cannot read {name}: {error}") from error
    pixels, dpi = pillow.pixels_of(picture), picture.info.get("dpi")
    if picture.mode == "F":  # Pillow's own conversions put white at 255, and arrays put it at 1.
        pixels = pixels / 255 if pixels.max() > 1 + _OVERSHOOT else pixels
    tags = profiles.ColorTags() if picture.mode == "F" else pillow.color_tags(picture.info)
    pixels = _checked(pixels)
    image = pillow.in_mode(vips.from_array(pixels), picture.mode)
    space = profiles.space_of(image, tags, name)
    is_converted = space.converted_from or picture.mode in ("CMYK", "LAB")
    pixels = vips.to_array(profiles.to_rgb(image, space)) if is_converted else _rgb(pixels)
    return _from_array(profiles.tone_map(pixels, space), name, replace(space, hdr=None), dpi)
