"""Results for one scan, which a report shows side by side."""

from collections.abc import Mapping, Sized
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mogao.conservation.proxy import Proxy
from mogao.errors import MogaoError
from mogao.media import checksum, provenance
from mogao.media.pictures import Picture, PictureFile, open_picture
from mogao.storage import PathLike

MAX_COMPARED = 8


class Hypothesis(NamedTuple):
    name: str
    pixels: np.ndarray  # uint8 [h, w, 3|4] in sRGB
    record: Mapping[str, Any]
    fingerprint: str | None = None  # of its file
    is_edited: bool = False


def check_compared(compared: Sized) -> None:
    if len(compared) > MAX_COMPARED:
        raise MogaoError(f"{len(compared)} hypotheses to compare are over the limit of {MAX_COMPARED}")


def check_same_scan(name: str, record: Mapping[str, Any], scan: Picture) -> None:
    if record.get("input") != scan.fingerprint:
        raise MogaoError(f"{name} cannot be compared, since Mogao did not make it from {scan.name}")


def open_hypothesis(path: PathLike, scan: Picture) -> tuple[PictureFile, dict[str, Any]]:
    """An earlier output for this scan, and its record."""
    picture, record = open_picture(path), provenance.read_record(path) or {}
    check_same_scan(picture.name, record, scan)
    return picture, record


def read_hypothesis(path: PathLike, scan: Picture) -> Hypothesis:
    picture, record = open_hypothesis(path, scan)
    proxy = Proxy(picture)
    pixels = proxy.for_screen(proxy.pixels)
    return Hypothesis(Path(path).name, pixels, record, picture.fingerprint, not checksum.is_unchanged(path))
