"""Pictures at full size, as uint8 [height, width, 3|4] in sRGB, for the loupe, the zoom and the pins to read."""

import tempfile
from functools import lru_cache
from threading import Lock
from typing import Protocol

import numpy as np

from mogao.errors import MogaoError
from mogao.media import profiles, vips
from mogao.studio.uploads import Upload

_SAMPLE_RADII = 2, 7  # in pixels, and a thousandth of the longer side between these
_lock = Lock()  # Requests that come together for one picture paint it once.


class Result(Protocol):
    @property
    def size(self) -> vips.Size: ...

    def strips(self) -> tuple[vips.Strips, bytes | None]: ...

    def __hash__(self) -> int: ...


def full_size(source: Upload | Result) -> np.ndarray:
    """An original, or the download's own pixels. They lie on disk."""
    with _lock:
        return _on_disk(source)


def color_at(photo: Upload, x: float, y: float) -> str:
    """The #rrggbb of a small square of the original, without the cracks and specks in it. `x` and `y` are shares."""
    pixels = full_size(photo)
    radius = int(np.clip(max(pixels.shape) // 1000, *_SAMPLE_RADII))
    row, column = (min(int(at * length), length - 1) for at, length in zip((y, x), pixels.shape[:2], strict=True))
    square = pixels[max(row - radius, 0) : row + radius + 1, max(column - radius, 0) : column + radius + 1]
    colors = square[square[..., 3] > 0][:, :3] if square.shape[2] == 4 else square.reshape(-1, 3)
    if not len(colors):
        raise MogaoError("the picture is transparent there, so there is no colour to pin")
    quarter = len(colors) // 4
    middle = np.sort(colors, axis=0)[quarter : len(colors) - quarter]
    return "#" + middle.mean(axis=0).round().astype(np.uint8).tobytes().hex()


@lru_cache(maxsize=4)
def _on_disk(source: Upload | Result) -> np.ndarray:
    if isinstance(source, Upload):
        (width, height), strips, profile = source.picture.size, source.picture.strips(), source.picture.profile
    else:
        (width, height), (strips, profile) = source.size, source.strips()
    with tempfile.TemporaryFile() as file:
        for _, strip in strips:
            file.write(np.ascontiguousarray(profiles.to_8_bits(profiles.to_srgb(strip, profile))).data)
        file.flush()
        return np.memmap(file, np.uint8, "r", shape=(height, width, strip.shape[2]))
