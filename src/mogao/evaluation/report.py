"""The report: one HTML file that needs nothing else."""

import json
from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from mogao.evaluation.colors import BINS, CHANNELS, shares
from mogao.evaluation.scoring import Evaluation
from mogao.media import vips
from mogao.storage import PathLike, atomic

SCORES = {"artfid": "ArtFID", "fid": "FID", "kid": "KID", "lpips": "LPIPS", "cfsd": "CFSD"}
ROUTES = {
    "controls": "Through the hue, saturation and value controls, which act on the finished pixels by construction",
    "branches": "Through the HSV modulator's learnt branches (λ_b of Eq 13), as in the paper",
}
_ROLES = ("content", "style", "output")


def score_lines(evaluation: Evaluation) -> list[tuple[str, str]]:
    """The name and value of each score that was taken."""
    return [(name, f"{value:.4g}") for key, name in SCORES.items() if (value := getattr(evaluation, key)) is not None]


def save_report(evaluation: Evaluation, path: PathLike) -> None:
    page = Template(files(__package__).joinpath("report.html").read_text(encoding="utf-8")).substitute(
        scores="".join(f"<div><b>{value}</b>{name}</div>" for name, value in score_lines(evaluation)),
        size=evaluation.size,
        **evaluation.samples,
        sheet="\n".join(map(_pair, evaluation.sheet)),
        legend="".join(f'<span class="{role}">{role}</span>' for role in _ROLES if role in evaluation.histograms),
        histograms="\n".join(_histogram(evaluation.histograms, channel) for channel in range(3)),
        sensitivity="\n".join(_matrix(*item) for item in evaluation.sensitivity.items())
        or "<p>Not measured: it needs a model, and this is a folder of outputs.</p>",
        record=escape(json.dumps({k: v for k, v in evaluation.record().items() if k != "sensitivity"}, indent=2)),
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def _pair(pictures: dict[str, tuple[str, np.ndarray]]) -> str:
    def figure(role: str, name: str, pixels: np.ndarray) -> str:
        jpeg = b64encode(vips.from_array(pixels).jpegsave_buffer(Q=90, keep="none")).decode()
        caption = f"<figcaption><b>{role}</b> {escape(name)}</figcaption>"
        return f'<figure><img src="data:image/jpeg;base64,{jpeg}" alt="{role}">{caption}</figure>'

    return f"<div>{''.join(figure(role, *pictures[role]) for role in _ROLES if role in pictures)}</div>"


def _histogram(histograms: dict[str, np.ndarray], channel: int) -> str:
    top = max(rows[channel].max() for rows in histograms.values()) or 1

    def line(role: str) -> str:
        heights = enumerate(histograms[role][channel] / top)
        points = " ".join(f"{320 * (i + 0.5) / BINS:.1f},{158 - 152 * y:.1f}" for i, y in heights)
        return f'<polyline class="{role}" points="{points}"/>'

    name = CHANNELS[channel]
    return (
        f'<figure><svg viewBox="0 0 320 160" role="img" aria-label="{name}">{"".join(map(line, histograms))}</svg>'
        f'<div class="axis {name}"></div><figcaption><b>{name}</b> peak {top:.1%} of pixels</figcaption></figure>'
    )


def _matrix(route: str, raw: np.ndarray) -> str:
    def cell(share: float, change: float) -> str:
        return f'<td style="background:rgb(200 80 50/{share * 0.6:.2f})">{share:.3f}<small>{change:.4f}</small></td>'

    head = "".join(f"<th>pixel {name}</th>" for name in CHANNELS)
    rows = "".join(
        f"<tr><th>{name} alone</th>{''.join(map(cell, normalized, changes))}</tr>"
        for name, normalized, changes in zip(CHANNELS, shares(raw), raw, strict=True)
    )
    return f"<table><caption>{ROUTES[route]}</caption><tr><td></td>{head}</tr>{rows}</table>"
