"""The report: one HTML file that needs nothing else."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from PIL import ImageColor

from mogao.conservation.restoration import trust
from mogao.conservation.restoration.distance import distance_from
from mogao.conservation.restoration.overview import Overview
from mogao.conservation.restoration.wall import INTACT, LOST, Wall
from mogao.media import checksum, provenance, vips
from mogao.media.feed import feed
from mogao.media.pictures import Picture
from mogao.media.reports import jpeg_url, on_white, render_report

_INVENTED, _UNTRUSTED = "#0072b2", "#e69f00"


def report_html(
    picture: Picture,
    wall: Wall,
    overview: Overview,
    reach: int | None,
    sources: Sequence[tuple[str, Picture]],
    record: Mapping[str, Any],
) -> str:
    """`reach` is `trust.trusted_distance`, or None for a fill that claims no likeness."""
    after, touched = overview.pixels, overview.lost > 0
    before = np.where(touched[..., None], picture.reduced(*touched.shape[::-1]), after)
    far = touched & (distance_from(overview.intact >= 0.5).round() > (np.inf if reach is None else reach))
    marked = (160 + on_white(before).mean(axis=2, keepdims=True) / 3).astype(np.uint8).repeat(3, axis=2)
    marked[touched], marked[far] = ImageColor.getrgb(_INVENTED), ImageColor.getrgb(_UNTRUSTED)
    invented, masks = int(wall.counts[LOST]), list[str]()
    strips = (strip for _, strip in wall.mask_strips())
    feed(strips, picture.size, 3, 8, lambda image: masks.append(_png_url(image[0], bitdepth=1)))
    return render_report(
        "mogao.conservation",
        "restoration/report.html",
        name=Path(picture.name).name,
        author=record.get("author"),
        note=record.get("note"),
        files=[(role, Path(source.name).name, source.fingerprint) for role, source in sources],
        before=jpeg_url(before),
        after=jpeg_url(after),
        map=_png_url(vips.from_array(marked)),
        mask=masks[0],
        size=picture.size,
        invented=invented,
        share=invented / max(invented + wall.counts[INTACT], 1),
        fill=record["settings"]["fill"],
        is_found=record["mask"] is None,
        factor=overview.factor,
        reach=reach,
        far=overview.lost[far].sum() / max(overview.lost.sum(), 1e-9),
        trust=trust,
        record=json.dumps(record, indent=2),
        abridged=provenance.abridged(record),
        checksum=checksum.BLANK,
    )


def _png_url(image: pyvips.Image, **options: int) -> str:
    return f"data:image/png;base64,{b64encode(image.pngsave_buffer(keep='none', **options)).decode()}"
