"""Pixels that can be read and written a window at a time, in memory that does not grow with their number."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np
from numpy.typing import DTypeLike

from mogao.errors import MogaoError
from mogao.media import vips

Box = tuple[slice, slice]
"""Rows and columns, which lie inside the picture."""

TILE = 512
_HELD_IN_MEMORY = 100_000_000  # Bytes.


class Raster:
    """[height, width, ...]. A large one waits in a temporary file that has no name. Reading gives a copy.

    A memory map would be shorter, but its pages count as the process's memory, and a full disk would crash it.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype, self._lock = shape, np.dtype(dtype), Lock()
        self._pixel_bytes = self.dtype.itemsize * int(np.prod(shape[2:]))
        self._array = np.zeros(shape, dtype) if shape[0] * shape[1] * self._pixel_bytes <= _HELD_IN_MEMORY else None
        if self._array is None:
            with self._using_file():
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.raw.close)

    def __getitem__(self, box: Box) -> np.ndarray:
        if self._array is not None:
            return self._array[box].copy()
        pixels = np.zeros((*(span.stop - span.start for span in box), *self.shape[2:]), self.dtype)
        with self._using_file():
            for row in self._rows(box, pixels):
                self._file.readinto(row)
        return pixels

    def __setitem__(self, box: Box, pixels: np.ndarray) -> None:
        if self._array is not None:
            self._array[box] = pixels
            return
        with self._using_file():
            for row in self._rows(box, np.ascontiguousarray(pixels, self.dtype)):
                self._file.write(row)
            self._file.flush()

    def tiles(self, side: int | None = None) -> list[Box]:
        side = side or TILE
        rows, columns = ([slice(i, min(i + side, n)) for i in range(0, n, side)] for n in self.shape[:2])
        return [(row, column) for row in rows for column in columns]

    def bands(self) -> list[Box]:
        """The boxes of a picture's strips."""
        height, width = self.shape[:2]
        return [(slice(top, top + rows), slice(0, width)) for top, rows in vips.cuts(width, height)]

    def strips(self) -> vips.Strips:
        return ((box[0].start, self[box]) for box in self.bands())

    def around(self, box: Box, margin: int) -> Box:
        rows, columns = (
            slice(max(span.start - margin, 0), min(span.stop + margin, n))
            for span, n in zip(box, self.shape, strict=False)
        )
        return rows, columns

    def _rows(self, box: Box, pixels: np.ndarray) -> Iterator[memoryview]:
        """The bytes of each row of `pixels`, with the file moved to its place."""
        for y, row in enumerate(pixels, box[0].start):
            self._file.seek((y * self.shape[1] + box[1].start) * self._pixel_bytes)
            yield row.data.cast("B")

    @contextmanager
    def _using_file(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError as error:
            raise MogaoError(f"cannot keep the picture in the temporary folder: {error.strerror}") from error


def inside(box: Box, outer: Box) -> Box:
    """`box`, counted from the corner of `outer`."""
    rows, columns = (slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, outer, strict=True))
    return rows, columns


def shrunk(box: Box, factor: int) -> Box:
    """What covers `box` in a picture that is `factor` times smaller."""
    rows, columns = (slice(span.start // factor, -(-span.stop // factor)) for span in box)
    return rows, columns
