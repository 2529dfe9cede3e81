"""The record that says an output was computed, how, and from what."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pyvips

from mogao.media import checksum, vips
from mogao.media.rights import Rights, parse_xmp
from mogao.storage import PathLike

PAINTED = "compositeWithTrainedAlgorithmicMedia"
RECOLORED = "algorithmicallyEnhanced"

_TOOL = f"Mogao {version('mogao')}"
_NAMESPACE = "urn:mogao:record:1"
_LONGEST_RECORD = 30_000  # A JPEG has 64 kB for the whole packet.
_HYPOTHESIS = "A computed hypothesis, not a record of how the subject looks or once looked."
_INVENTED = "This picture has invented parts, where losses were filled. "
_PACKET = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" xmlns:mogao="{namespace}">
{properties}
</rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


def record(source_type: str, **facts: Any) -> dict[str, Any]:
    """What `write_picture` takes as `xmp`. `source_type` is PAINTED or RECOLORED.

    The facts are settings and hashes, of any type that JSON holds. Give no path. A fact called `invented` makes the
    picture's description say that it has invented parts.
    """
    made = {"tool": _TOOL, "source_type": source_type, **facts}
    if len(json.dumps(made)) > _LONGEST_RECORD:
        made["regions"] = {"sha256": _hash(made)}
    return json.loads(json.dumps(made))


def abridged(made: Mapping[str, Any]) -> dict[str, Any]:
    """The record of a LUT or a report, which follows "Record: " on a line. A .cube file allows 250 bytes a line."""
    facts = {name: fact for name, fact in made.items() if name != "pyramid"}  # That concerns only the picture.
    return {"source_type": made["source_type"], "input": made["input"], "sha256": _hash(facts)}


def dumps(made: Mapping[str, Any]) -> str:
    """A record as one line of JSON, with room for the checksum that `checksum.sealed` fills in."""
    return json.dumps({**made, "checksum": checksum.BLANK})


def loads(text: str) -> dict[str, Any] | None:
    """The inverse of `dumps`, or None for other text."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return {name: fact for name, fact in found.items() if name != "checksum"}
    return None


def read_record(path: PathLike) -> dict[str, Any] | None:
    """The record in a picture, LUT or report, equal to the one that was written; None if it has none."""
    with suppress(pyvips.Error, OSError):
        if Path(path).suffix.lower() not in (".cube", ".html", ".htm"):
            return loads(parse_xmp(vips.load(path)).findtext(f".//{{{_NAMESPACE}}}Record", ""))
        with Path(path).open(encoding="utf-8", errors="replace") as file:
            return loads(file.read(1024).partition("Record: ")[2].partition("\n")[0])
    return None


def packet(made: Mapping[str, Any] | None, rights: Rights) -> bytes:
    """The XMP of an output: its record, and the rights in its input."""
    properties = {"xmp:CreatorTool": _TOOL}
    if made:
        properties |= {
            "dc:description": _text(_INVENTED * ("invented" in made) + _HYPOTHESIS),
            "Iptc4xmpExt:DigitalSourceType": f"http://cv.iptc.org/newscodes/digitalsourcetype/{made['source_type']}",
            "mogao:Record": escape(dumps(made)),
        }
    if rights.copyright:
        properties["dc:rights"] = _text(rights.copyright)
    if rights.creator:
        properties["dc:creator"] = f"<rdf:Seq><rdf:li>{escape(rights.creator)}</rdf:li></rdf:Seq>"
    lines = "\n".join(f"<{name}>{content}</{name}>" for name, content in properties.items())
    return _PACKET.format(namespace=_NAMESPACE, properties=lines).encode()


def _hash(made: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(made).encode()).hexdigest()


def _text(words: str) -> str:
    return f'<rdf:Alt><rdf:li xml:lang="x-default">{escape(words)}</rdf:li></rdf:Alt>'
