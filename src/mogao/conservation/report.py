"""The report: one HTML file that needs nothing else."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from mogao.color.clusters import Clusters, cluster_colors
from mogao.color.lut import look_up
from mogao.color.spaces import delta_e, lab_to_srgb, unit
from mogao.conservation.evidence import NO_EVIDENCE, lacks_evidence
from mogao.conservation.hypotheses import Hypothesis
from mogao.conservation.mapping import RegionTable
from mogao.conservation.pins import PIN_TOLERANCE
from mogao.conservation.proxy import Proxy
from mogao.media import checksum, profiles, provenance
from mogao.media.reports import jpeg_url, on_white, render_report
from mogao.render.compositing import visible_shares

_HEAT = ["#000004", "#57106e", "#bc3754", "#f98e09", "#fcffa4"]
_FLAG, _RECOLORED, _LOST = "#e6009e", "#e69f00", "#0072b2"
_SWATCHES = 10


def report_html(
    proxy: Proxy,
    tables: Sequence[RegionTable],
    after: np.ndarray,
    record: Mapping[str, Any],
    others: Sequence[Hypothesis],
    lut_limits: Sequence[str | None],
) -> str:
    """`after` is `proxy.pixels`, recoloured. `lut_limits` says for each region what its LUT cannot hold."""
    change = delta_e(*(proxy.gamut.to_lab(pixels[..., :3]) for pixels in (proxy.pixels, after)))
    opaque = unit(after[..., 3]).clip(0, 1) if proxy.picture.has_alpha else np.ones(change.shape)
    change, lacking, area = (
        change * opaque,
        _unsupported(proxy, tables) * (1 - proxy.lost) * opaque,
        max(opaque.sum(), 1),
    )
    top = 5 * max(int(np.ceil(np.percentile(change, 99.5) / 5)), 1)
    stops = np.array([ImageColor.getrgb(color) for color in _HEAT]).T
    heat = np.dstack([np.interp(change, np.linspace(0, top, len(_HEAT)), channel) for channel in stops])
    before = on_white(proxy.for_screen(proxy.pixels))
    grey = 128 + before.mean(axis=2, keepdims=True) / 2
    covered = sum(share for _, share in visible_shares(tables, proxy.weights)) * (1 - proxy.lost) * opaque
    extent = _tinted(_tinted(grey, covered / 2, _RECOLORED), proxy.lost * opaque, _LOST)
    shown = proxy.for_screen(after)
    return render_report(
        __package__,
        name=Path(proxy.picture.name).name,
        author=record.get("author"),
        note=record.get("note"),
        files=_files(proxy, tables),
        before=jpeg_url(before),
        after=jpeg_url(shown),
        change=jpeg_url(heat),
        mean=f"{change.sum() / area:.1f}",
        top=top,
        heat=", ".join(_HEAT),
        evidence=jpeg_url(_tinted(grey, lacking, _FLAG)),
        lacking=f"{lacking.sum() / area:.1%}",
        limit=f"{NO_EVIDENCE:g}",
        extent=jpeg_url(extent) if proxy.losses or any(proxy.masks) else None,
        covered=f"{covered.sum() / area:.1%}",
        lost=f"{(proxy.lost * opaque).sum() / area:.1%}" if proxy.losses else None,
        fits=[one.fit for one in tables],
        tolerance=PIN_TOLERANCE,
        is_partial=any(share != 1 for share in record["settings"].values()),
        lut_limits=lut_limits,
        hypotheses=[_figure(one) for one in (Hypothesis("This hypothesis", shown, record), *others)] if others else [],
        regions=[_palettes(proxy, one, weight) for one, weight in zip(tables, proxy.weights, strict=True)],
        record=_readable(record),
        abridged=provenance.abridged(record),
        checksum=checksum.BLANK,
    )


def _tinted(picture: np.ndarray, share: np.ndarray, color: str) -> np.ndarray:
    return picture + share[..., None] * (ImageColor.getrgb(color) - picture)


def _figure(hypothesis: Hypothesis) -> dict[str, Any]:
    return hypothesis._asdict() | {"url": jpeg_url(hypothesis.pixels), "json": _readable(hypothesis.record)}


def _readable(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False)


def _files(proxy: Proxy, tables: Sequence[RegionTable]) -> list[tuple[str, str, str]]:
    """The role, the name and the hash of all that the result was made from."""
    named = [("Picture", proxy.picture.name, proxy.picture.fingerprint)]
    for number, region in enumerate((one.region for one in tables), 1):
        of = f" of region {number}" if len(tables) > 1 else ""
        named += [(f"Reference{of}", one.name, one.fingerprint) for one in region.references]
        if region.mask:
            named.append((f"Mask{of}", region.mask.picture.name, region.mask.picture.fingerprint))
        if region.lut:
            named.append((f"LUT{of}", region.lut.path, region.lut.fingerprint))
    if proxy.losses:
        named.append(("Losses", proxy.losses.picture.name, proxy.losses.picture.fingerprint))
    return [(role, Path(name).name, fingerprint) for role, name, fingerprint in named]


def _unsupported(proxy: Proxy, tables: Sequence[RegionTable]) -> np.ndarray:
    """[h, w]: how much of each pixel is recoloured with no evidence.

    This is judged at full strength, since a gentler preview rests on the same evidence.
    """
    total = np.zeros(proxy.pixels.shape[:2])
    for (region, fit, _), share in visible_shares(tables, proxy.weights):
        share = np.broadcast_to(share, total.shape)
        pixels = proxy.pixels[share > 0][:, :3]
        colors = proxy.gamut.to_lab(look_up(fit.table, pixels))
        lacking = lacks_evidence(colors, region)
        if not (region.references or region.lut):  # Pins claim nothing of the colours that they leave alone.
            lacking &= delta_e(colors, proxy.gamut.to_lab(pixels)) > NO_EVIDENCE
        total[share > 0] += share[share > 0] * lacking
    return total


def _palettes(proxy: Proxy, one: RegionTable, weight: ArrayLike) -> dict[str, list[tuple[str, float]]]:
    """Each row's swatches, as (#rrggbb, share)."""
    rows, shown = {}, one.region.reference_colors
    if len(samples := proxy.sample(weight)):
        now = _palette(samples)
        rows = {"Now": now, "Recoloured": now._replace(colors=proxy.gamut.through(one.table, now.colors))}
    if one.region.references:
        rows["Reference"] = _palette(shown.colors.repeat(np.ceil(shown.shares * 2000).astype(int), axis=0))
    return {name: [(_hexadecimal(lab), share) for lab, share in zip(*row, strict=True)] for name, row in rows.items()}


def _palette(lab: np.ndarray) -> Clusters:
    colors, shares = cluster_colors(lab, _SWATCHES)
    dark_first = colors[:, 0].argsort()
    return Clusters(colors[dark_first], shares[dark_first])


def _hexadecimal(lab: np.ndarray) -> str:
    return profiles.to_hex(lab_to_srgb(lab))
