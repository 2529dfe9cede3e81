"""Mogao against peers on the same pairs: ArtFID, FID, KID and LPIPS, and their ratios to the first peer's.

python benchmarks/quality.py PHOTOS MURALS --peer FILE [--peer FILE] [--model WEIGHTS] [--pairs 200] [--size 256]

A peer's file defines `paint(content, style)`, on [1, 3, H, W] tensors from 0 to 1.
"""

import runpy
from collections.abc import Callable
from functools import cache
from itertools import cycle
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
import typer

import mogao
from mogao.evaluation import metrics
from mogao.evaluation.metric_networks import MetricNetworks
from mogao.evaluation.samples import as_pixels, as_tensor, open_folder, real_crops, square
from mogao.media.folders import spread

Painter = Callable[[np.ndarray, int], np.ndarray]  # a photo and the number of a style


def peer_painter(file: Path, styles: list[np.ndarray]) -> Painter:
    paint = runpy.run_path(str(file))["paint"]

    def painter(photo: np.ndarray, style: int) -> np.ndarray:
        return as_pixels(paint(as_tensor(photo), as_tensor(styles[style])))

    return painter


def mogao_painter(model: Path | None, styles: list[np.ndarray]) -> Painter:
    stylizer = mogao.Stylizer(model)
    encoded = cache(lambda style: stylizer.style(styles[style]))
    return lambda photo, style: stylizer(photo, encoded(style))


def main(
    photos: Path,
    murals: Path,
    peer: list[Path] | None = None,
    model: list[Path] | None = None,
    shipped: bool = True,
    pairs: int = 200,
    lpips_pairs: int = typer.Option(40, help="LPIPS costs the most and varies the least, so it takes fewer pairs."),
    size: int = 256,
    fast: bool = typer.Option(True, help="Score in bfloat16, where the hardware has it."),
) -> None:
    contents, collection = spread(open_folder(photos), pairs), open_folder(murals)
    styles = [square(picture, size) for picture in spread(collection, pairs)]
    painters = {str(file): peer_painter(file, styles) for file in peer or []}
    painters |= {str(path or "Mogao"): mogao_painter(path, styles) for path in [None] * shipped + (model or [])}
    scorer, compared = MetricNetworks(fast=fast), spread(range(len(contents)), lpips_pairs)
    real = scorer.features(real_crops(collection, size))
    features, distances = [], []
    for i, (content, style) in enumerate(zip(contents, cycle(range(len(styles))))):
        photo = square(content, size)
        with torch.no_grad():
            outputs = [paint(photo, style) for paint in painters.values()]
        features.append(scorer.features(outputs))
        if i in compared:
            original = scorer.activations(photo)
            distances.append([scorer.lpips(original, scorer.activations(output)) for output in outputs])

    print(f"{len(contents)} pairs at {size} px, LPIPS on {len(compared)}, {len(real)} real crops, {scorer.dtype}\n")
    print(
        "| | ArtFID | FID | KID | LPIPS | ArtFID ratio | FID ratio | LPIPS ratio |\n|---|---|---|---|---|---|---|---|"
    )
    first = None
    for k, (name, ours) in enumerate(zip(painters, torch.stack(features, 1), strict=True)):
        fid, lpips = metrics.fid(ours, real), fmean(row[k] for row in distances)
        scores = metrics.artfid(fid, lpips), fid, lpips
        first = first or scores
        ratios = " | ".join(f"{score / base:.3f}" for score, base in zip(scores, first, strict=True))
        print(f"| {name} | {scores[0]:.1f} | {fid:.1f} | {metrics.kid(ours, real):.4f} | {lpips:.3f} | {ratios} |")


if __name__ == "__main__":
    typer.run(main)
