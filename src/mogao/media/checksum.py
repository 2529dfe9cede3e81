"""A checksum that a file carries of its own bytes, which proves that nobody has changed it since it was written.

A writer puts `BLANK` anywhere in the file as plain text. The checksum that replaces it is the SHA-256 of all the rest.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mogao.storage import PathLike, atomic

BLANK = "mogao-sha256:" + "0" * 64

_CHECKSUM = re.compile(rb"mogao-sha256:([0-9a-f]{64})")
_BLOCK = 2**20


@contextmanager
def sealed(path: PathLike) -> Iterator[Path]:
    """Like `storage.atomic`, but fills in the checksum before the file takes its place."""
    with atomic(path) as temporary:
        yield temporary
        with temporary.open("r+b") as file:
            if not (places := _find(file)):
                return
            digest = _digest(file, places)
            for place in places:
                file.seek(place)
                file.write(digest)
            for start, end in _png_chunks(file, places):
                file.seek(start)
                crc = zlib.crc32(file.read(end - start))
                file.seek(end)
                file.write(crc.to_bytes(4))


def is_unchanged(path: PathLike) -> bool:
    """Whether the file has a checksum, and still matches it."""
    with Path(path).open("rb") as file:
        places = _find(file)
        return bool(places) and set(places.values()) == {_digest(file, places)}


def _find(file: BinaryIO) -> dict[int, bytes]:
    """Each checksum by its offset. A pyramid may repeat it on every page."""
    places: dict[int, bytes] = {}
    for start in range(0, file.seek(0, os.SEEK_END), _BLOCK):
        file.seek(start)
        places |= {start + found.start(1): found[1] for found in _CHECKSUM.finditer(file.read(_BLOCK + len(BLANK)))}
    return places


def _digest(file: BinaryIO, places: dict[int, bytes]) -> bytes:
    """Leaves out the checksums, and the CRCs that depend on them."""
    gaps = [(place, 64) for place in places] + [(end, 4) for _, end in _png_chunks(file, places)]
    digest, position = hashlib.sha256(), 0
    for start, length in [*sorted(gaps), (file.seek(0, os.SEEK_END), 0)]:
        file.seek(position)
        for block in range(position, start, _BLOCK):
            digest.update(file.read(min(_BLOCK, start - block)))
        position = start + length
    return digest.hexdigest().encode()


def _png_chunks(file: BinaryIO, places: dict[int, bytes]) -> list[tuple[int, int]]:
    """In a PNG, the span that the CRC covers in each chunk with a checksum. The CRC follows that span."""
    file.seek(0)
    spans, position = [], 8
    if file.read(8) == b"\x89PNG\r\n\x1a\n":
        while position < max(places):
            end = position + 8 + int.from_bytes(file.read(4))
            if any(position < place < end for place in places):
                spans.append((position + 4, end))
            position = file.seek(end + 4)
    return spans
