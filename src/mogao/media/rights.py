"""Who made a picture and who owns it: the only words that pass from an input to its output."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import pyvips
from PIL import ExifTags, Image

from mogao.media import vips

DC = "{http://purl.org/dc/elements/1.1/}"
RIGHTS_TAGS = (ExifTags.Base.Copyright, ExifTags.Base.Artist)
_IPTC_MARKERS = (b"\x1c\x02\x74", b"\x1c\x02\x50")


@dataclass(frozen=True)
class Rights:
    copyright: str = ""
    creator: str = ""

    def tags(self) -> dict[int, bytes]:
        """As EXIF and TIFF tags."""
        return {
            tag: text.encode() for tag, text in zip(RIGHTS_TAGS, (self.copyright, self.creator), strict=True) if text
        }

    def exif(self) -> bytes:
        """An EXIF block that holds these and nothing else."""
        exif = Image.Exif()
        exif.update(self.tags())
        return exif.tobytes()


def read_rights(image: pyvips.Image, exif: Mapping[int, Any]) -> Rights:
    """From wherever the file keeps them: XMP, EXIF or TIFF tags, IPTC or PNG text. Damaged blocks are passed over."""
    places = [_xmp(image), _exif(exif), _iptc(image), _png_text(image)]
    copyright, creator = (next(filter(None, map(_clean, texts)), "") for texts in zip(*places, strict=True))
    return Rights(copyright, creator)


def parse_xmp(image: pyvips.Image) -> ElementTree.Element:
    """A picture's XMP, which is empty if it has none that can be read."""
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        return ElementTree.fromstring((vips.field(image, "xmp-data") or b"").rstrip(b"\0"))
    return ElementTree.Element("empty")


def _clean(raw: str | bytes) -> str:
    if isinstance(raw, str):
        text = raw
    else:
        try:
            text = raw.decode()
        except UnicodeDecodeError:
            text = raw.decode("latin-1")
    # Control characters have no place in XML, and a JPEG's metadata block holds only 64 kB.
    return "".join(letter if letter.isprintable() else " " for letter in text[:4000]).strip()


def _xmp(image: pyvips.Image) -> list[str | bytes]:
    root = parse_xmp(image)
    notices, creators = (
        [item.text or "" for item in root.iterfind(f".//{DC}{name}//{{*}}li")] for name in ("rights", "creator")
    )
    return [notices[0] if notices else "", "; ".join(creators)]


def _exif(exif: Mapping[int, Any]) -> list[str | bytes]:
    """Pillow takes all text in EXIF for Latin-1, although most of it is UTF-8."""
    texts = (text if isinstance(text := exif.get(tag), str) else "" for tag in RIGHTS_TAGS)
    return [text.encode("latin-1") if max(text, default="") <= "\xff" else text for text in texts]


def _iptc(image: pyvips.Image) -> list[str | bytes]:
    block = vips.field(image, "iptc-data") or b""
    rests = (block.partition(marker)[2] for marker in _IPTC_MARKERS)
    return [rest[2 : 2 + int.from_bytes(rest[:2])] for rest in rests]


def _png_text(image: pyvips.Image) -> list[str | bytes]:
    names = {name.split("-", 3)[3]: name for name in image.get_fields() if name.startswith("png-comment-")}
    return [image.get(names[key]) if key in names else "" for key in ("Copyright", "Author")]
