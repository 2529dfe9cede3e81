"""`mogao.evaluate`: pair the pictures, and score them one pair at a time."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from mogao.errors import MogaoError
from mogao.evaluation import metrics
from mogao.evaluation.colors import BINS, hsv_counts, shares
from mogao.evaluation.judge import Judge
from mogao.evaluation.samples import CROPS, open_folder, real_crops, square
from mogao.evaluation.subject import Subject
from mogao.media.arrays import as_picture
from mogao.media.folders import spread
from mogao.media.pictures import Picture, same_shape
from mogao.storage import PathLike

SIZES = range(32, 1025)
_SHEET_PAIRS, _SHEET_SIZE, _SENSITIVITY_PAIRS = 12, 256, 8


@dataclass
class Evaluation:
    """The scores. Those that compare an output with its photo are None for unpaired outputs."""

    artfid: float | None
    fid: float
    kid: float
    lpips: float | None
    cfsd: float | None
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
    seed: int = 0,
    networks: Path | None = None,
    cfsd_network: str = "vgg16",
    fast: bool = False,
    device: str = "cpu",
    progress: Callable[[float], None] = lambda share: None,
) -> Evaluation:
    """Score a folder of `outputs`, or else a model's paintings, against the pictures in `style`.

    Photo i goes with output i. A model paints it in the style of picture i, going round again if there are fewer, or
    in the one style `paint_as`. With no `content`, the outputs are unpaired and get only FID and KID.
    """
    if size not in SIZES:
        raise MogaoError(f"size must be from {SIZES[0]} to {SIZES[-1]}, not {size}")
    if seed < 0 or (pairs is not None and pairs < 2):
        raise MogaoError("pairs must be at least 2, and seed at least 0")
    if outputs is not None and (model or paint_as):
        raise MogaoError("score either a folder of outputs or a model, not both")
    styles, folders = open_folder(style), _folders(content, outputs)
    numbers = spread(range(len(next(iter(folders.values())))), pairs)
    if len(numbers) < 2:
        raise MogaoError(f"FID needs at least 2 pictures, and {outputs or content} has 1")
    subject = Subject(model, device, paint_as) if outputs is None else None
    judge = Judge(networks, device, cfsd_network, fast)

    counts = {role: np.zeros((3, BINS)) for role in (*folders, "style", "output")}
    real, ours, distances, sheet, responses = [], [], [], [], []
    for crop in real_crops(styles, size, seed):
        counts["style"] += hsv_counts(crop)
        real.append(judge.features([crop]))
        progress(0.1 * len(real) / (CROPS * len(styles)))
    shown, probed = spread(numbers, _SHEET_PAIRS), spread(numbers, _SENSITIVITY_PAIRS)
    for i, partner in zip(numbers, cycle(spread(styles, pairs))):
        files = {role: pictures[i] for role, pictures in folders.items()}
        if subject or len(styles) == len(folders.get("content", ())):
            files["style"] = partner
        pixels = {role: square(picture, size) for role, picture in files.items()}
        if subject:
            pixels["output"] = subject.paint(pixels["content"], pixels["style"])
            if i in probed:
                responses.append(subject.responses(pixels["content"], pixels["style"]))
        ours.append(judge.features([pixels["output"]]))
        if content is not None:
            distances += judge.distances(pixels["content"], [pixels["output"]])
        for role in pixels.keys() - {"style"}:
            counts[role] += hsv_counts(pixels[role])
        if i in shown:
            roles = pixels.keys() - {"style"} if paint_as else pixels.keys()
            sheet.append({role: _thumbnail(files.get(role), pixels[role]) for role in roles})
        progress(0.1 + 0.9 * len(ours) / len(numbers))

    sets = torch.cat(ours), torch.cat(real)
    fid = metrics.fid(*sets)
    lpips, cfsd = map(fmean, zip(*distances, strict=True)) if distances else (None, None)
    return Evaluation(
        artfid=None if lpips is None else metrics.artfid(fid, lpips),
        fid=fid,
        kid=metrics.kid(*sets),
        lpips=lpips,
        cfsd=cfsd,
        size=size,
        seed=seed,
        samples={"outputs": len(ours), "pairs": len(distances), "styles": len(styles), "real": len(real)},
        networks=judge.networks,
        sensitivity={route: np.mean([r[route] for r in responses], 0) for route in next(iter(responses), {})},
        histograms={role: shares(rows) for role, rows in counts.items()},
        sheet=sheet,
    )


def _folders(content: PathLike | None, outputs: PathLike | None) -> dict[str, list[Picture]]:
    folders = {role: open_folder(at) for role, at in (("content", content), ("output", outputs)) if at is not None}
    if not folders:
        raise MogaoError("name a folder of content to paint, a folder of outputs to score, or both")
    if len(folders) == 2:
        photos, results = folders.values()
        if len(photos) != len(results):
            raise MogaoError(
                f"{content} has {len(photos)} pictures and {outputs} has {len(results)}, so they cannot be paired; "
                "leave out the content to score the outputs unpaired"
            )
        if odd := [b for a, b in zip(photos, results, strict=True) if not same_shape(a.size, b.size)]:
            warnings.warn(
                f"{len(odd)} outputs, such as {odd[0].name}, differ in shape from their photos; "
                "their central squares are compared",
                stacklevel=3,
            )
    return folders


def _thumbnail(file: Picture | None, pixels: np.ndarray) -> tuple[str, np.ndarray]:
    side = min(len(pixels), _SHEET_SIZE)
    return Path(file.name).name if file else "", as_picture(pixels).reduced(side, side)
