"""The `line` style against people's tracings, thinned at the photos' own size.

    python benchmarks/line.py PHOTOS TRACINGS

A tracing is a PNG with its photo's name, and holds the share of the annotators who drew a line at each pixel.
"""

from pathlib import Path

import numpy as np
import typer
from PIL import Image
from teachers import line_scores

import mogao
from mogao.media.folders import find_pictures


def main(photos: Path, tracings: Path, model: Path | None = None) -> None:
    stylizer, rows = mogao.Stylizer(model), []
    for photo in find_pictures(photos):
        drawn = np.array(Image.open(tracings / f"{photo.stem}.png").convert("L"))
        rows.append(list(line_scores(np.array(stylizer(photo, "line").convert("L")) < 128, drawn).values()))
    precision, recall = np.nanmean(rows, 0)
    print(
        f"{len(rows)} photos: F {2 / (1 / precision + 1 / recall):.2f}, precision {precision:.2f}, recall {recall:.2f}"
    )


if __name__ == "__main__":
    typer.run(main)
