"""The report: one HTML file that needs nothing else."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from PIL import ImageColor

from mogao.color.cells import split_into_cells
from mogao.color.spaces import delta_e, lab_to_srgb, unit
from mogao.conservation.evidence import NO_EVIDENCE, unsupported
from mogao.conservation.regions import Layer
from mogao.conservation.sampling import Survey
from mogao.media import profiles, vips

_HEAT = ["#000004", "#57106e", "#bc3754", "#f98e09", "#fcffa4"]
_FLAG = "#e6009e"
_SWATCHES = 10


def report_html(survey: Survey, layers: Sequence[Layer], after: np.ndarray, record: Mapping[str, Any]) -> str:
    """`after` is `survey.pixels`, recoloured."""
    change = delta_e(*(survey.gamut.to_lab(pixels[..., :3]) for pixels in (survey.pixels, after)))
    opaque = unit(after[..., 3]).clip(0, 1) if survey.picture.has_alpha else np.ones(change.shape)
    change, lacking, area = change * opaque, unsupported(layers) * opaque, max(opaque.sum(), 1)
    top = 5 * max(int(np.ceil(np.percentile(change, 99.5) / 5)), 1)
    stops = np.array([ImageColor.getrgb(color) for color in _HEAT]).T
    heat = np.dstack([np.interp(change, np.linspace(0, top, len(_HEAT)), channel) for channel in stops])
    before = _flattened(survey.for_screen(survey.pixels))
    grey = 128 + before.mean(axis=2, keepdims=True) / 2
    flagged = grey + lacking[..., None] * (ImageColor.getrgb(_FLAG) - grey)
    several = len(layers) > 1
    palettes = [
        (f"<h3>Region {number}</h3>" if several else "") + _palettes(survey, layer)
        for number, layer in enumerate(layers, 1)
    ]
    return Template(files(__package__).joinpath("report.html").read_text(encoding="utf-8")).substitute(
        name=escape(Path(survey.picture.name).name),
        before=_embedded(before),
        after=_embedded(_flattened(survey.for_screen(after))),
        change=_embedded(heat),
        mean=f"{change.sum() / area:.1f}",
        top=top,
        heat=", ".join(_HEAT),
        evidence=_embedded(flagged),
        lacking=f"{lacking.sum() / area:.1%}",
        limit=f"{NO_EVIDENCE:g}",
        palettes="\n".join(palettes),
        record=escape(json.dumps(record, indent=2)),
    )


def _palettes(survey: Survey, layer: Layer) -> str:
    now = survey.sample(layer.region.small_weights)
    rows = {}
    if len(now):
        colors, shares = _palette(now)
        rows = {"Now": (colors, shares), "Recoloured": (survey.gamut.through(layer.table, colors), shares)}
    if layer.region.references:
        evidence = layer.region.evidence
        rows["Reference"] = _palette(evidence.colors.repeat(np.ceil(evidence.shares * 2000).astype(int), axis=0))
    return "\n".join(f'<p class="palette"><b>{name}</b>{_swatches(*row)}</p>' for name, row in rows.items())


def _palette(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cells = split_into_cells(lab, _SWATCHES)
    dark_first = cells.colors[:, 0].argsort()
    return cells.colors[dark_first], cells.shares[dark_first]


def _swatches(lab: np.ndarray, shares: np.ndarray) -> str:
    codes = [f"#{rgb.tobytes().hex()}" for rgb in profiles.to_8_bits(lab_to_srgb(lab))]
    return "".join(
        f'<span><i style="background:{code}"></i>{code}<br>{share:.0%}</span>'
        for code, share in zip(codes, shares, strict=True)
    )


def _flattened(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.shape[2] == 3 else vips.to_array(vips.from_array(pixels).flatten(background=255))


def _embedded(pixels: np.ndarray) -> str:
    jpeg = vips.from_array(pixels.round().astype(np.uint8)).jpegsave_buffer(Q=92, subsample_mode="off", keep="none")
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
