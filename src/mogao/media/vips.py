"""Between libvips and NumPy."""

import os
from collections.abc import Iterator

import numpy as np
import pyvips
from numpy.typing import DTypeLike

from mogao.storage import PathLike

Size = tuple[int, int]
Strips = Iterator[tuple[int, np.ndarray]]

STRIP_PIXELS = 2048 * 2048
_DTYPES = {"uchar": np.uint8, "ushort": np.uint16, "float": np.float32, "double": np.float64}
_FORMATS = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}

# No operation is ever repeated, and cached ones would keep their strips in memory and their files open.
pyvips.cache_set_max(0)


def load(path: PathLike, **options: int) -> pyvips.Image:
    """Open a file for one pass from top to bottom. Through a source, `[...]` in its name is not read as options."""
    source = pyvips.Source.new_from_file(os.fsencode(path))
    return pyvips.Image.new_from_source(source, "", access="sequential", fail_on="error", **options)


def cause(error: pyvips.Error) -> str:
    """The first thing that went wrong, in one line."""
    lines = (error.detail or error.message).strip().splitlines()
    lines.sort(key=lambda line: not line.startswith("system error") or "Unknown" in line)  # Such as a full disk.
    return lines[0].rpartition(": ")[2].strip()


def field(image: pyvips.Image, name: str) -> bytes | None:
    """A block of metadata, if the picture has it."""
    return image.get(name) if image.get_typeof(name) else None


def full_scale(dtype: DTypeLike) -> int:
    """The value of white, and of opaque."""
    return {"B": 255, "H": 65535}.get(np.dtype(dtype).char, 1)


def from_array(pixels: np.ndarray) -> pyvips.Image:
    """[h, w, 1-4], grey or RGB with or without alpha, sharing its memory where possible."""
    height, width, bands = pixels.shape
    image = pyvips.Image.new_from_memory(
        np.ascontiguousarray(pixels).data, width, height, bands, _FORMATS[pixels.dtype]
    )
    grey, color = ("grey16", "rgb16") if pixels.dtype == np.uint16 else ("b-w", "srgb")
    return image.copy(interpretation=grey if bands < 3 else color)


def to_array(image: pyvips.Image) -> np.ndarray:
    """[h, w, bands], whatever the size."""
    return np.frombuffer(image.write_to_memory(), _DTYPES[image.format]).reshape(image.height, image.width, image.bands)


def cuts(width: int, height: int) -> list[tuple[int, int]]:
    """The (top, rows) of each strip. Every picture of one size is cut alike, so that strips can be zipped."""
    rows = max(1, STRIP_PIXELS // width)
    return [(top, min(rows, height - top)) for top in range(0, height, rows)]


def to_strips(image: pyvips.Image) -> Strips:
    """Compute an image strip by strip, in one pass."""
    region = pyvips.Region.new(image)
    for top, rows in cuts(image.width, image.height):
        pixels = np.frombuffer(region.fetch(0, top, image.width, rows), _DTYPES[image.format])
        yield top, pixels.reshape(rows, image.width, image.bands)


def resize(image: pyvips.Image, size: Size, kernel: str = "lanczos3") -> pyvips.Image:
    """RGB or RGBA at exactly `size`, in the same format. Hidden pixels leave no fringe."""
    if size == (image.width, image.height):
        return image
    across, down = size[0] / image.width, size[1] / image.height
    if image.bands == 3:
        return image.resize(across, vscale=down, kernel=kernel)
    white = full_scale(_DTYPES[image.format])
    resized = image.premultiply(max_alpha=white).resize(across, vscale=down, kernel=kernel)
    resized = resized.unpremultiply(max_alpha=white)
    return (resized if white == 1 else resized + 0.5).cast(image.format)
