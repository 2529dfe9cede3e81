"""One decoder for each format that needs more than a call to libvips. A file's contents choose it, not its name."""

import re
from importlib import import_module
from pathlib import Path

from mogao.errors import MogaoError
from mogao.media import formats, vips
from mogao.media.decoders.base import Decoder, raw_file

# Each format's module has a function `open_file`, and is imported on first use, with its library.
_SIGNATURES = {  # Of the formats that libvips' wheel does not recognise.
    "bmp": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "psd": rb"8BPS",
    "jxl": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "heif": rb"....ftypavis",
}
_MODULES = {*_SIGNATURES, "jpeg", "png", "tiff"}


def format_of(path: Path) -> str | None:
    """Such as "png". None if the file is no picture that Mogao knows."""
    with path.open("rb") as file:
        head = file.read(32)
    found = (name for name, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL))
    return next(found, None) or vips.loader_of(path)


def open_decoder(path: Path) -> Decoder:
    """Refuse what the file's header shows cannot be read whole and right."""
    suffix = path.suffix.lower()
    if suffix in formats.RAW_SUFFIXES:
        raise raw_file(path)
    name = format_of(path)
    if name is None and suffix in formats.JPEG_2000_SUFFIXES:
        raise MogaoError(f"cannot read {path}: Mogao has no JPEG 2000 decoder; convert it to PNG or TIFF")
    if name is None:
        known = "JPEG, PNG, TIFF, WebP, AVIF, HEIC, JPEG XL, GIF, BMP or Photoshop"
        raise MogaoError(f"cannot read {path}: it is not a {known} picture")
    return import_module(f"{__name__}.{name if name in _MODULES else 'base'}").open_file(path)
