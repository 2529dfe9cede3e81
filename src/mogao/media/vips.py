"""Between libvips and NumPy."""

import os
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyvips
from numpy.typing import DTypeLike

from mogao.errors import MogaoError
from mogao.storage import PathLike

Size = tuple[int, int]
Strips = Iterator[tuple[int, np.ndarray]]

STRIP_PIXELS = 2048 * 2048
_DTYPES = {"uchar": np.uint8, "ushort": np.uint16, "float": np.float32, "double": np.float64}
_FORMATS = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}

# No operation is ever repeated, and cached ones would keep their strips in memory and their files open.
pyvips.cache_set_max(0)


_first_user = cache(os.getpid)


def _refuse_after_fork() -> None:
    """A forked child has none of libvips' threads, and would wait for them for ever."""
    if _first_user() != os.getpid():
        raise MogaoError('this process was forked after Mogao had read a picture; start workers with "spawn"')


def _source(path: PathLike) -> pyvips.Source:
    """Through a source, `[...]` in a file's name is not read as options."""
    _refuse_after_fork()
    return pyvips.Source.new_from_file(os.fsencode(path))


def _loader(source: pyvips.Source) -> str | None:
    found = pyvips.vips_lib.vips_foreign_find_load_source(source.pointer)
    if not found:
        pyvips.vips_lib.vips_error_clear()
        return None
    name = pyvips.ffi.string(found).decode().removeprefix("VipsForeignLoad").removesuffix("Source").lower()
    # Ultra HDR's own loader hides damage, and the picture that every viewer shows is an ordinary JPEG.
    return {"uhdr": "jpeg", "nsgif": "gif"}.get(name, name)


def loader_of(path: PathLike) -> str | None:
    """The format that libvips takes a file for, such as "png"."""
    return _loader(_source(path))


def load(path: PathLike, fail_on: str = "error", **options: int) -> pyvips.Image:
    """Open a file for one pass from top to bottom."""
    source = _source(path)
    if (loader := _loader(source)) is None:
        raise pyvips.Error("not a known format")
    return pyvips.Operation.call(f"{loader}load_source", source, access="sequential", fail_on=fail_on, **options)


def count_frames(path: PathLike) -> int:
    return field(load(path), "n-pages") or 1


def cause(error: pyvips.Error) -> str:
    """The first thing that went wrong, in one line."""
    lines = (error.detail or error.message).strip().splitlines()
    lines.sort(key=lambda line: not line.startswith("system error") or "Unknown" in line)  # Such as a full disk.
    return lines[0].rpartition(": ")[2].strip()


def field(image: pyvips.Image, name: str) -> Any:
    """An item of metadata, or None if the picture lacks it."""
    return image.get(name) if image.get_typeof(name) else None


def full_scale(dtype: DTypeLike) -> int:
    """The value of white, and of opaque."""
    return {"B": 255, "H": 65535}.get(np.dtype(dtype).char, 1)


def white(image: pyvips.Image) -> int:
    return full_scale(_DTYPES[image.format])


def unpremultiply(image: pyvips.Image, format: str | None = None) -> pyvips.Image:
    """Rounded to `format`, which is the image's own unless given."""
    scale = full_scale(_DTYPES[format or image.format])
    straight = image.unpremultiply(max_alpha=scale)
    return (straight if scale == 1 else straight + 0.5).cast(format or image.format)


def from_array(pixels: np.ndarray) -> pyvips.Image:
    """[h, w, bands], as grey or RGB with or without alpha, sharing its memory where possible."""
    _refuse_after_fork()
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


def to_strips(image: pyvips.Image, reduction: float = 1) -> Strips:
    """Compute an image strip by strip, in one pass.

    If it is a reduced copy, each strip is fetched in pieces that take about a strip of the original, which bounds
    both the memory and the wait after Ctrl-C.
    """
    region = pyvips.Region.new(image)
    step = max(1, int(STRIP_PIXELS / image.width / max(reduction, 1) ** 2))
    for top, rows in cuts(image.width, image.height):
        pieces = [region.fetch(0, y, image.width, min(step, top + rows - y)) for y in range(top, top + rows, step)]
        pixels = np.frombuffer(pieces[0] if len(pieces) == 1 else bytearray().join(pieces), _DTYPES[image.format])
        yield top, pixels.reshape(rows, image.width, image.bands)


def resize(image: pyvips.Image, size: Size, kernel: str = "lanczos3") -> pyvips.Image:
    """RGB or RGBA at exactly `size`, in the same format. Hidden pixels leave no fringe."""
    if size == (image.width, image.height):
        return image
    if image.bands == 3:
        return _resample(image, size, kernel)
    return unpremultiply(_resample(image.premultiply(max_alpha=white(image)), size, kernel), image.format)


def _resample(image: pyvips.Image, size: Size, kernel: str) -> pyvips.Image:
    across, down = size[0] / image.width, size[1] / image.height
    if min(across, down) < 1:
        image = image.resize(min(across, 1), vscale=min(down, 1), kernel=kernel)
    if max(across, down) > 1:  # libvips' own resize would shift an enlargement by half a pixel.
        image = image.affine(
            [max(across, 1), 0, 0, max(down, 1)],
            interpolate=pyvips.Interpolate.new("bilinear" if kernel == "linear" else "bicubic"),
            oarea=[0, 0, *size],
            extend="copy",
            premultiplied=True,
            idx=0.5,
            idy=0.5,
            odx=-0.5,
            ody=-0.5,
        )
    return image
