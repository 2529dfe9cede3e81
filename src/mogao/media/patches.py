"""Metadata that libvips does not put where other programs look for it."""

import struct
import zlib
from pathlib import Path

_PNG_HEADER = 33  # The signature and the IHDR chunk.


def png_xmp_chunk(xmp: bytes) -> bytes:
    """XMP as the uncompressed iTXt chunk that its standard asks for. libvips writes zTXt, which many readers miss."""
    body = b"iTXtXML:com.adobe.xmp\0\0\0\0\0" + xmp
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def insert_png_chunk(path: Path, chunk: bytes) -> None:
    """Put a chunk after the header of a PNG that was written `len(chunk)` bytes into its file."""
    with path.open("r+b") as file:
        file.seek(len(chunk))
        header = file.read(_PNG_HEADER)
        file.seek(0)
        file.write(header + chunk)


def add_tiff_text(path: Path, texts: dict[int, bytes]) -> None:
    """Add text tags to a TIFF's first page, by writing its directory afresh at the end of the file."""
    with path.open("r+b") as file:
        head = file.read(4)
        order, big = "<" if head.startswith(b"II") else ">", 43 in head[2:]
        count, offset = (struct.Struct(order + code) for code in ("QQ" if big else "HI"))
        entry = struct.Struct(f"{order}HH{offset.format[1]}{offset.size}s")  # Tag, type, length, value or its offset.
        file.seek(offset.size)
        file.seek(*offset.unpack(file.read(offset.size)))
        entries = list(entry.iter_unpack(file.read(entry.size * count.unpack(file.read(count.size))[0])))
        next_page = file.read(offset.size)

        def append(data: bytes) -> bytes:
            file.write(bytes(file.seek(0, 2) % 2))
            start = file.tell()
            file.write(data)
            return offset.pack(start)

        for tag, text in texts.items():
            entries.append((tag, 2, len(text) + 1, text if len(text) < offset.size else append(text + b"\0")))
        start = append(count.pack(len(entries)) + b"".join(entry.pack(*each) for each in sorted(entries)) + next_page)
        file.seek(offset.size)
        file.write(start)
