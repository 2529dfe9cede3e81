"""The report: one HTML file that needs nothing else."""

import json
from base64 import b64encode

import numpy as np

from mogao.evaluation.colors import CHANNELS, shares
from mogao.evaluation.scoring import Evaluation
from mogao.media import vips
from mogao.media.reports import render_report
from mogao.storage import PathLike, atomic

SCORES = {
    "artfid": "ArtFID",
    "fid": "FID",
    "kid": "KID",
    "lpips": "LPIPS",
    "cfsd": "CFSD",
    "ssim": "SSIM",
    "gram": "Gram",
}
ROUTES = {
    "controls": "Through the hue, saturation and value controls, which act on the finished pixels by construction",
    "branches": "Through the HSV modulator's learnt branches (λ_b of Eq 13), as in the paper",
}


def score_lines(evaluation: Evaluation) -> list[tuple[str, str]]:
    """The name and value of each score that was taken."""
    return [(name, f"{value:.4g}") for key, name in SCORES.items() if (value := getattr(evaluation, key)) is not None]


def save_report(evaluation: Evaluation, path: PathLike) -> None:
    page = render_report(
        __package__,
        evaluation=evaluation,
        scores=score_lines(evaluation),
        peaks=np.max(list(evaluation.histograms.values()), (0, 2)),
        record=json.dumps({key: value for key, value in evaluation.record().items() if key != "sensitivity"}, indent=2),
        channels=CHANNELS,
        routes=ROUTES,
        shares=shares,
        jpeg=lambda pixels: b64encode(vips.from_array(pixels).jpegsave_buffer(Q=90, keep="none")).decode(),
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
