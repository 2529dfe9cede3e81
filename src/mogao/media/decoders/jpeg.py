"""JPEG. libjpeg only warns of lost data, which it fills with grey, and it warns of harmless quirks too."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import pyvips

from mogao.errors import MogaoError
from mogao.media import vips
from mogao.media.decoders.base import Decoder

_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_START_OF_SCAN, _FIRST_METADATA, _PROGRESSIVE = 0xDA, 0xE0, (0xC2, 0xCA)


@dataclass(frozen=True, eq=False)
class JpegDecoder(Decoder):
    fail_on: str = "warning"

    def pixels(self, reduction: float = 1) -> pyvips.Image:
        # The decoder's own shrinking is a box filter, so a factor of two is left to the better one.
        shrink = next((factor for factor in (8, 4, 2) if reduction >= 2 * factor), 1)
        return vips.load(self.path, self.fail_on, shrink=shrink, unlimited=self.fail_on == "error")

    def recover(self, error: MogaoError) -> Decoder:
        """libvips passes on only the first warning, so a copy with a plain header shows what a quirk has hidden."""
        if self.fail_on == "error":
            raise error
        plain = _with_plain_header(self.path.read_bytes())
        try:
            pyvips.Image.jpegload_buffer(plain, access="sequential", fail_on="warning").avg()
        except pyvips.Error as second:
            # Some cameras pad their compressed data, and the grey itself is then the only sign of a later loss.
            if set(re.findall("extraneous|premature|bad |instead of", second.detail)) != {"extraneous"}:
                raise
            if _has_grey_fill(plain):
                raise EOFError("part of its data is missing") from second
        return replace(self, fail_on="error")


def open_file(path: Path) -> Decoder:
    return JpegDecoder(path)


def _with_plain_header(data: bytes) -> bytes:
    """Without metadata or stray bytes before the first scan, and with the scan parameters that libjpeg expects."""
    kept, position, progressive = [data[:2]], 2, False
    while found := _SEGMENT.search(data, position):
        marker, position = found[1][0], found.start(2) + int.from_bytes(found[2])
        segment = data[found.start() : position]
        if marker == _START_OF_SCAN:
            return b"".join([*kept, segment if progressive else segment[:-3] + b"\0\x3f\0", data[position:]])
        progressive |= marker in _PROGRESSIVE
        if marker < _FIRST_METADATA:
            kept.append(segment)
    return data


def _has_grey_fill(data: bytes) -> bool:
    """Whether four blocks in a row are exactly the grey of no data."""
    blocks = pyvips.Image.jpegload_buffer(data, shrink=8, fail_on="error", unlimited=True)
    return (blocks == 128).bandand().erode([[255] * 4]).max() > 0
