"""The little that is read from EXIF. A damaged block is passed over."""

import struct
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base, Interop

_DAMAGED = (SyntaxError, OSError, ValueError, KeyError, TypeError, ZeroDivisionError, struct.error)


def parse_exif(block: bytes | None) -> Image.Exif:
    # Pillow warns of each damaged tag, without the file's name. Catching that for a moment is not safe in threads.
    warnings.filterwarnings("ignore", "(Possibly )?corrupt EXIF|Truncated File|Metadata", module="PIL.TiffImagePlugin")
    exif = Image.Exif()
    with suppress(*_DAMAGED):
        exif.load(block or b"")
    return exif


def is_adobe_rgb(block: bytes | None) -> bool:
    """Cameras embed no profile, and say so by the index R03. An editor that converts to sRGB sets ColorSpace to 1."""
    if block and b"R03" in block:
        with suppress(*_DAMAGED):
            exif = parse_exif(block)
            index = exif.get_ifd(IFD.Interop).get(Interop.InteropIndex)
            return index == "R03" and exif.get_ifd(IFD.Exif).get(Base.ColorSpace) != 1
    return False


def exif_dpi(exif: Mapping[int, Any]) -> tuple[float, float] | None:
    with suppress(*_DAMAGED):
        per_inch = {2: 1, 3: 2.54}[exif.get(Base.ResolutionUnit, 2)]
        return float(exif[Base.XResolution]) * per_inch, float(exif[Base.YResolution]) * per_inch
    return None
