"""`mogao.evaluate`: score the pictures one pair at a time."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from mogao.errors import MogaoError
from mogao.evaluation import metrics
from mogao.evaluation.colors import BINS, hsv_counts, shares
from mogao.evaluation.evaluated_model import EvaluatedModel
from mogao.evaluation.inception import SMALLEST_SIDE
from mogao.evaluation.metric_networks import MetricNetworks
from mogao.evaluation.pairing import find_pairs
from mogao.evaluation.pretrained import PUBLISHED_FILES
from mogao.evaluation.samples import CROPS, open_folder, real_crops, square
from mogao.media.arrays import as_picture
from mogao.media.folders import spread
from mogao.media.pictures import Picture
from mogao.storage import PathLike, Progress

SIZES = range(32, 1025)
_SHEET_PAIRS, _SHEET_SIZE, _SENSITIVITY_PAIRS = 12, 256, 8
_KEPT_STYLES = 64  # whose Gram matrices are remembered, at 2.4 MB each


@dataclass
class Evaluation:
    """The scores. One that compares an output with its photo, or with its style picture, is None without that."""

    artfid: float | None
    fid: float
    kid: float
    lpips: float | None
    cfsd: float | None
    ssim: float | None
    gram: float | None
    size: int
    seed: int
    samples: dict[str, int]
    networks: dict[str, str]
    sensitivity: dict[str, np.ndarray] = field(repr=False)
    """The mean `colors.responses` through the "controls" and the "branches", for a model that has them."""
    histograms: dict[str, np.ndarray] = field(repr=False)
    """[3, BINS] shares of hue, saturation and value, for the "content", the "style" and the "output"."""
    sheet: list[dict[str, tuple[str, np.ndarray]]] = field(repr=False)
    """Some pairs: a name and a small picture, under the same three keys."""

    def record(self) -> dict[str, Any]:
        """What `--json` prints."""
        plain = {key: value for key, value in vars(self).items() if key not in ("histograms", "sheet")}
        matrices = self.sensitivity.items()
        return plain | {"sensitivity": {k: {"raw": m.tolist(), "normalized": shares(m).tolist()} for k, m in matrices}}


def evaluate(
    content: PathLike | None,
    style: PathLike,
    outputs: PathLike | None = None,
    *,
    model: Path | None = None,
    paint_as: str | None = None,
    size: int = 256,
    pairs: int | None = None,
    all_pairs: bool = False,
    seed: int = 0,
    networks: PathLike | None = None,
    fid_network: str = "inception_v3",
    lpips_network: str = "vgg16",
    cfsd_network: str = "vgg16",
    fast: bool = False,
    device: str = "cpu",
    progress: Progress = lambda share: None,
) -> Evaluation:
    """Score a folder of `outputs`, or else a model's paintings, against the pictures in `style`.

    A model paints photo i in the style of picture i, going round again if there are fewer. With `all_pairs` it paints
    every photo in every style, and with `paint_as` in that one style. Outputs with no `content` get only FID and KID.
    """
    smallest = SMALLEST_SIDE if fid_network == "art_inception" else SIZES[0]
    if size not in SIZES or size < smallest:
        raise MogaoError(f"size must be from {smallest} to {SIZES[-1]}, not {size}")
    if seed < 0 or (pairs is not None and pairs < 2):
        raise MogaoError("pairs must be at least 2, and seed at least 0")
    if outputs is not None and (model or paint_as):
        raise MogaoError("score either a folder of outputs or a model, not both")
    if all_pairs and paint_as:
        raise MogaoError("paint either in every style or in one, not both")
    styles, uncropped = open_folder(style), fid_network in PUBLISHED_FILES
    if uncropped and len(styles) < 2:
        raise MogaoError(f"FID on {fid_network} needs at least 2 style pictures, and {style} has 1")
    chosen = find_pairs(content, styles, outputs, pairs, all_pairs)
    evaluated = EvaluatedModel(model, device, paint_as) if outputs is None else None
    scorer = MetricNetworks(
        networks, device, fid_network=fid_network, lpips_network=lpips_network, cfsd_network=cfsd_network, fast=fast
    )

    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((3, BINS)))
    real, ours, sheet, responses = [], [], [], []
    for pixels in (square(picture, size) for picture in styles) if uncropped else real_crops(styles, size, seed):
        counts["style"] += hsv_counts(pixels)
        real.append(scorer.features([pixels]))
        progress(0.1 * len(real) / (len(styles) * (1 if uncropped else CROPS)))

    squares = lru_cache(3)(lambda picture: square(picture, size))
    photo_activations = lru_cache(1)(lambda photo: scorer.activations(squares(photo)))
    style_grams = lru_cache(_KEPT_STYLES)(lambda picture: scorer.activations(squares(picture)).grams)
    shown, probed = (spread(range(len(chosen)), most) for most in (_SHEET_PAIRS, _SENSITIVITY_PAIRS))
    scores = defaultdict(list)
    for i, pair in enumerate(chosen):
        pictures = {role: squares(picture) for role, picture in pair.items()}
        if evaluated:
            pictures["output"] = evaluated.paint(pictures["content"], pictures["style"])
            if i in probed:
                responses.append(evaluated.responses(pictures["content"], pictures["style"]))
        if paint_as:
            del pictures["style"]
        ours.append(scorer.features([pictures["output"]]))
        if "content" in pictures:
            output = scorer.activations(pictures["output"])
            for name, score in scorer.content_scores(photo_activations(pair["content"]), output).items():
                scores[name].append(score)
            if "style" in pictures:
                scores["gram"].append(metrics.gram_loss(output.grams, style_grams(pair["style"])).item())
        for role in pictures.keys() - {"style"}:
            counts[role] += hsv_counts(pictures[role])
        if i in shown:
            sheet.append({role: _thumbnail(pair.get(role), pixels) for role, pixels in pictures.items()})
        progress(0.1 + 0.9 * len(ours) / len(chosen))

    # StyleID's protocol counts a style picture once for each photo. KID's estimate would be biased by the copies.
    copies = len({pair["content"] for pair in chosen}) if uncropped and all_pairs else 1
    fid = metrics.fid(torch.cat(ours), torch.cat(real * copies))
    means = {name: fmean(scores[name]) if scores[name] else None for name in ("lpips", "cfsd", "ssim", "gram")}
    return Evaluation(
        artfid=None if means["lpips"] is None else metrics.artfid(fid, means["lpips"]),
        fid=fid,
        kid=metrics.kid(torch.cat(ours), torch.cat(real)),
        **means,
        size=size,
        seed=seed,
        samples={"outputs": len(ours), "pairs": len(scores["lpips"]), "styles": len(styles), "real": len(real)},
        networks=scorer.names,
        sensitivity={route: np.mean([r[route] for r in responses], 0) for route in next(iter(responses), {})},
        histograms={role: shares(rows) for role, rows in counts.items()},
        sheet=sheet,
    )


def _thumbnail(file: Picture | None, pixels: np.ndarray) -> tuple[str, np.ndarray]:
    side = min(len(pixels), _SHEET_SIZE)
    return Path(file.name).name if file else "", as_picture(pixels).reduced(side, side)
