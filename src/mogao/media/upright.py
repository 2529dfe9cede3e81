"""EXIF orientation, for a picture that can be read only from its stored top to its stored bottom."""

import tempfile

import numpy as np
import pyvips

from mogao.media import vips

_HELD_IN_MEMORY = 200_000_000  # Bytes: a 66-megapixel photo never touches the disk.


def stored_size(size: vips.Size, orientation: int) -> vips.Size:
    """Upright size <-> stored size."""
    return (size[1], size[0]) if orientation > 4 else size


def turn(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored pixels -> upright pixels."""
    if orientation == 1:
        return pixels
    image = vips.from_array(pixels).copy()
    image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    return vips.to_array(image.autorot())


def turn_strips(strips: vips.Strips, orientation: int, size: vips.Size) -> vips.Strips:
    """Stored strips -> strips of the upright picture, of `size`, by way of a temporary file that has no name.

    Each stored strip becomes a block of the upright picture, and an upright strip takes a run of rows from each
    block that it crosses. libvips would instead map the whole decoded picture into memory.
    """
    width, height = size
    with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY) as file:
        blocks = []
        for top, stored in strips:
            block = turn(stored, orientation)
            if orientation in (3, 4, 6, 7):  # The stored top is the upright bottom or right.
                top = stored_size(size, orientation)[1] - top - len(stored)
            blocks.append((file.tell(), (0, top) if orientation > 4 else (top, 0), block.shape))
            file.write(block.data)
        for top, rows in vips.cuts(width, height):
            strip = np.empty((rows, width, block.shape[2]), block.dtype)
            for start, (y, x), (tall, wide, bands) in blocks:
                first, last = max(top, y), min(top + rows, y + tall)
                if first < last:
                    row_bytes = wide * bands * strip.itemsize
                    file.seek(start + (first - y) * row_bytes)
                    run = np.frombuffer(file.read((last - first) * row_bytes), strip.dtype)
                    strip[first - top : last - top, x : x + wide] = run.reshape(-1, wide, bands)
            yield top, strip
