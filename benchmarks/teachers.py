"""Score the teachers' labels against what people drew.

    python benchmarks/teachers.py KIND PHOTOS TRUTHS LABELS

TRUTHS has a PNG for each photo, with its name. Photos without labels are passed over. KIND is one of:
    contours    the share of annotators who drew a line at each pixel, as from BSDS500
    person      white where there is a person, as from COCO
    portrait    the regions of NPRportrait-segmentation
"""

from pathlib import Path

import numpy as np
import typer
from PIL import Image
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

from mogao.media.folders import find_pictures
from mogao.models.network import CLASSES
from mogao.training.targets.classes import PERSON
from mogao.training.targets.labels import Labels

TOLERANCE = 3
HAIR = 0x31, 0xA3, 0x54


def iou(one, other):
    return (one & other).sum() / (one | other).sum() if other.any() else np.nan


def line_scores(ink, drawn):
    line = skeletonize(ink)
    return {
        "precision": (distance_transform_edt(drawn == 0)[line] <= TOLERANCE).mean(),
        "recall": np.average(distance_transform_edt(~line) <= TOLERANCE, weights=drawn),
    }


def score(kind, labels, truth):
    shape, masks = truth.shape[:2], labels.masks.select()
    if kind == "contours":
        return line_scores(masks.contours(shape) > 0.2, truth[..., 0])
    classes = labels.classes(shape, masks)
    scores = {"person": iou(classes[[CLASSES.index(name) for name in PERSON]].sum(0) > 0.5, truth.any(2))}
    if kind == "portrait":
        scores["hair"] = iou(classes.argmax(0) == CLASSES.index("hair"), (truth == HAIR).all(2))
    return scores


def main(kind: str, photos: Path, truths: Path, folder: Path):
    rows = []
    for photo in find_pictures(photos):
        labels, truth = Labels(photo, folder), Path(truths, f"{photo.stem}.png")
        if labels.has() and truth.exists():
            rows.append(score(kind, labels, np.array(Image.open(truth).convert("RGB"))))
    print(len(rows), "photos")
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    for name, values in columns.items():
        print(name, *(f"{f.__name__[3:]} {f(values):.2f}" for f in (np.nanmean, np.nanmedian, np.nanmin)))
    if kind == "contours":
        print(f"F: {2 / sum(1 / np.mean(values) for values in columns.values()):.2f}")


if __name__ == "__main__":
    typer.run(main)
