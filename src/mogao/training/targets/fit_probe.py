"""Fit the probe of classes to the labelled points in probe.csv.

python -m mogao.training.targets.fit_probe PHOTOS LABELS
"""

import csv
import sys
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor

from mogao.errors import MogaoError
from mogao.media.folders import find_pictures
from mogao.models.network import CLASSES
from mogao.storage import atomic, file_hash
from mogao.training.targets.classes import PROBE, unit_vectors
from mogao.training.targets.features import Dinov2
from mogao.training.targets.teacher import read_entry

_ALIKE, _MOST_ALIKE, _DECAY = 0.8, 24, 5e-5


def examples(points: Path, photos: Path, labels: Path) -> tuple[Tensor, Tensor, Tensor]:
    """Features, classes and weights. A point lends its class to the patches of its photo that are most like it."""
    paths = {path.name: path for path in find_pictures(photos)}
    features, classes, weights = [], [], []
    for row in csv.DictReader(points.read_text().splitlines()):
        path = paths.get(row["photo"])
        if not (entry := path and read_entry(Dinov2().entry(labels, file_hash(path)))):
            raise MogaoError(f"{row['photo']} is not in {photos}, or has no labels in {labels}")
        patches = unit_vectors(entry["features"])
        point = patches[int(float(row["y"]) * patches.shape[0]), int(float(row["x"]) * patches.shape[1])]
        patches = patches.reshape(-1, len(point))
        nearest = patches[np.argsort(-patches @ point)[:_MOST_ALIKE]]
        alike = nearest[nearest @ point >= _ALIKE]
        features.append(torch.from_numpy(alike))
        classes += [CLASSES.index(row["class"])] * len(alike)
        weights += [1 / len(alike)] * len(alike)
    return torch.cat(features), torch.tensor(classes), torch.tensor(weights)


def fit_probe(features: Tensor, classes: Tensor, weights: Tensor) -> dict[str, Tensor]:
    """Weighted multinomial logistic regression."""
    weight = torch.zeros(len(CLASSES), features.shape[1], requires_grad=True)
    bias = torch.zeros(len(CLASSES), requires_grad=True)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=200, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        errors = F.cross_entropy(F.linear(features, weight, bias), classes, reduction="none")
        loss = errors @ weights / weights.sum() + _DECAY * weight.square().sum()
        loss.backward()
        return loss

    optimizer.step(closure)
    return {"weight": weight.detach(), "bias": bias.detach()}


if __name__ == "__main__":
    probe = fit_probe(*examples(PROBE.with_suffix(".csv"), *map(Path, sys.argv[1:])))
    with atomic(PROBE) as temporary:
        save_file(probe, temporary, {"classes": " ".join(CLASSES)})
