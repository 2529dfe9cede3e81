"""JPEG XL, by Pillow's plug-in. That decodes a file as it opens it, so the size and animation are read here first."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import brotli
import numpy as np
import pyvips
from pillow_jxl import Decoder as JxlLibrary

from mogao.media import vips
from mogao.media.decoders.base import Decoder, WholeDecoder, several_frames
from mogao.media.formats import check_size
from mogao.media.pillow import with_metadata

_LARGEST_METADATA = 2**24
_ASPECT_RATIOS = [None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)]


class JxlDecoder(WholeDecoder):
    def decode(self) -> pyvips.Image:
        is_jpeg, info, data, profile, boxes = JxlLibrary()(self.path.read_bytes())
        if is_jpeg:  # A JPEG that was packed without loss comes back as that JPEG.
            return pyvips.Image.jpegload_buffer(data, fail_on="error", memory=True)
        samples = info.height * info.width * (info.num_channels + info.has_alpha_channel)
        pixels = np.frombuffer(data, {1: "u1", 2: "u2", 4: "f4"}[len(data) // samples])
        if pixels.dtype.kind == "f":
            pixels = (pixels.clip(0, 1) * 65535 + 0.5).astype(np.uint16)
        blocks = dict(_unpacked(box.box_type, box.data) for box in boxes)
        # The standard puts an offset before EXIF, and the plug-in's own files have none.
        exif = re.search(rb"(II\*\0|MM\0\*).*", blocks.get(b"Exif", b""), re.DOTALL)
        metadata = {"icc_profile": profile, "exif": exif and exif[0], "xmp": blocks.get(b"xml ")}
        return with_metadata(vips.from_array(pixels.reshape(info.height, info.width, -1)), metadata)


def open_file(path: Path) -> Decoder:
    """The fields are those of SizeHeader and ImageMetadata in ISO/IEC 18181-1."""
    bits = _Bits(next(_codestream_start(path), b"")[2:])
    check_size(path, *bits.size(), whole=True)
    if not bits.read(1) and bits.read(1):  # Not all defaults, and with the extra fields.
        bits.read(3)  # Orientation
        if bits.read(1):  # An intrinsic size
            bits.size()
        if bits.read(1):
            bits.skip_preview_size()
        if bits.read(1):
            raise several_frames(path)
    return JxlDecoder(path)


def _unpacked(name: bytes, data: bytes) -> tuple[bytes, bytes]:
    """A box of metadata may be compressed. A damaged one is passed over."""
    if name == b"brob":
        with suppress(brotli.error):
            return data[:4], brotli.Decompressor().process(data[4:], output_buffer_limit=_LARGEST_METADATA)
    return name, data


def _codestream_start(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        if (head := file.read(64)).startswith(b"\xff\x0a"):
            yield head
        start = file.seek(0)
        while len(head := file.read(8)) == 8:
            length, name = int.from_bytes(head[:4]), head[4:]
            length = int.from_bytes(file.read(8)) if length == 1 else length
            if name in (b"jxlc", b"jxlp"):  # A part begins with its number.
                yield file.read(68)[4 * (name == b"jxlp") :]
            start = file.seek(start + max(length, 8))


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def read(self, count: int) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def size(self) -> vips.Size:
        small = self.read(1)

        def side() -> int:
            return 8 * (self.read(5) + 1) if small else self.read((9, 13, 18, 30)[self.read(2)]) + 1

        height, ratio = side(), _ASPECT_RATIOS[self.read(3)]
        return height * ratio[0] // ratio[1] if ratio else side(), height

    def skip_preview_size(self) -> None:
        lengths = (0, 0, 5, 9) if self.read(1) else (6, 8, 10, 12)
        self.read(lengths[self.read(2)])
        if not self.read(3):
            self.read(lengths[self.read(2)])
