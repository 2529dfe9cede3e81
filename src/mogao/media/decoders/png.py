"""PNG. libvips says nothing of animation, cICP, gAMA or cHRM, and drops a profile that libpng dislikes."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import pyvips

from mogao.media import vips
from mogao.media.decoders.base import Decoder, several_frames
from mogao.media.profiles import ColorTags

_WANTED = (b"acTL", b"cHRM", b"cICP", b"gAMA", b"iCCP", b"sRGB")
_LARGEST_PROFILE = 2**25


@dataclass(frozen=True, eq=False)
class PngDecoder(Decoder):
    chunks: dict[bytes, bytes]

    def pixels(self, reduction: float = 1) -> pyvips.Image:
        image = vips.load(self.path)
        if self.chunks.get(b"cICP", b"")[3:] != b"\0":
            return image
        step, colors = 256 if image.format == "ushort" else 1, 3 if image.bands > 2 else 1
        # Narrow range, as in video: black is 16 and white is 235.
        full = ((image[:colors] - 16 * step) * (vips.white(image) / (219 * step)) + 0.5).cast(image.format)
        return full.bandjoin(image[colors]) if image.bands > colors else full

    def color_tags(self, header: pyvips.Image) -> ColorTags:
        """By the standard's order of precedence."""
        if len(cicp := self.chunks.get(b"cICP", b"")) == 4:
            return ColorTags(cicp=(cicp[0], cicp[1]))
        if (packed := self.chunks.get(b"iCCP")) is not None:
            try:
                return ColorTags(zlib.decompressobj().decompress(packed.partition(b"\0")[2][1:], _LARGEST_PROFILE))
            except zlib.error:
                return ColorTags(packed)  # It will be called unfit.
        if b"sRGB" in self.chunks:
            return ColorTags()
        (encoding,), chromaticities = self._fractions(b"gAMA", 1) or [0], self._fractions(b"cHRM", 8)
        return ColorTags(gamma=1 / encoding if encoding else None, chromaticities=chromaticities)

    def _fractions(self, name: bytes, count: int) -> tuple[float, ...] | None:
        body = self.chunks.get(name, b"")
        return tuple(each / 1e5 for each in struct.unpack(f">{count}I", body)) if len(body) == 4 * count else None


def open_file(path: Path) -> Decoder:
    chunks = {}
    with path.open("rb") as file:
        file.seek(8)
        while (head := file.read(8)) and head[4:] != b"IDAT":
            length, name, start = int.from_bytes(head[:4]), head[4:], file.tell()
            if name in _WANTED:
                chunks[name] = file.read(min(length, _LARGEST_PROFILE))
            file.seek(start + length + 4)
    if int.from_bytes(chunks.get(b"acTL", b"")[:4]) > 1:
        raise several_frames(path)
    return PngDecoder(path, chunks)
