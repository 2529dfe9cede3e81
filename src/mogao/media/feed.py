"""Hand strips to a libvips saver while they are still being made.

libvips pulls its pixels, and the only thing that it can pull from Python is the bytes of a file. So the strips are
served to it as an uncompressed BigTIFF that never exists: a header, and then the pixels as they arrive.
"""

import os
import queue
import struct
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pyvips

from mogao.media import vips


def feed(
    strips: Iterable[np.ndarray], size: vips.Size, bands: int, bits: int, save: Callable[[pyvips.Image], None]
) -> None:
    """Run `save` in another thread on the image that the strips make up. A failure on either side stops both."""
    stream = _Stream(*_header(size, bands, bits))
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(lambda: save(stream.image()))

        def put(data: memoryview) -> bool:
            while not saving.done():
                with suppress(queue.Full):
                    stream.waiting.put(data, timeout=0.1)
                    return True
            return False

        try:
            for strip in strips:
                if not put(np.ascontiguousarray(strip, f"<u{bits // 8}").data.cast("B")):
                    break
            put(memoryview(b""))
            saving.result()
        except BaseException:
            stream.stopped = True
            put(memoryview(b""))
            raise


class _Stream:
    """A file whose header can be read at will, and whose pixels can be read once, in order. An empty strip ends it."""

    def __init__(self, header: bytes, length: int) -> None:
        self.waiting: queue.Queue[memoryview] = queue.Queue(1)
        self.stopped = False
        self._header, self._length = header, length
        self._position, self._strip = 0, memoryview(b"")

    def image(self) -> pyvips.Image:
        source = pyvips.SourceCustom()
        source.on_read(self._read)
        source.on_seek(self._seek)
        return pyvips.Image.new_from_source(source, "", access="sequential", fail_on="warning", unlimited=True)

    def _seek(self, offset: int, whence: int) -> int:
        self._position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._length}[whence]
        return self._position

    def _read(self, count: int) -> bytes | memoryview:
        data: bytes | memoryview = self._header[self._position : self._position + count]
        if not data and not self.stopped:
            if not self._strip:
                self._strip = self.waiting.get()
                self.stopped |= not self._strip
            data, self._strip = self._strip[:count], self._strip[count:]
        self._position += len(data)
        return data


def _header(size: vips.Size, bands: int, bits: int) -> tuple[bytes, int]:
    """The header, and the length of the whole file."""
    width, height = size
    row_bytes = width * bands * bits // 8
    rows = min(max(1, 2**20 // row_bytes), 128)  # libvips reads taller TIFF strips a line at a time.
    edges = np.minimum(np.arange(0, height + rows, rows), height).astype("<u8") * np.uint64(row_bytes)
    count, table = len(edges) - 1, 512
    start = table + 16 * count
    offsets, lengths = edges[:-1] + np.uint64(start), np.diff(edges)
    tags = [  # (tag, number of values, the one value or where the values lie)
        (256, 1, width),
        (257, 1, height),
        (258, 1, bits),
        (262, 1, 2),  # RGB
        (273, count, table if count > 1 else offsets[0]),
        (277, 1, bands),
        (278, 1, rows),
        (279, count, table + 8 * count if count > 1 else lengths[0]),
        *[(338, 1, 2)] * (bands == 4),  # Alpha, not premultiplied
    ]
    entries = b"".join(struct.pack("<HHQQ", tag, 16, number, value) for tag, number, value in tags)
    directory = struct.pack("<2sHHHQQ", b"II", 43, 8, 0, 16, len(tags)) + entries
    return directory.ljust(table, b"\0") + offsets.tobytes() + lengths.tobytes(), start + height * row_bytes
