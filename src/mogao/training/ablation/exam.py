"""The held-out pairs that every row is scored on."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, cycle
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from mogao.errors import MogaoError
from mogao.evaluation import metrics
from mogao.evaluation.judge import Judge
from mogao.evaluation.samples import real_crops, square
from mogao.media.folders import spread
from mogao.media.pictures import open_picture
from mogao.models.network import Network
from mogao.training.data import Pictures
from mogao.training.loop import Job

Scores = dict[str, float]


class Exam:
    """`mogao evaluate`'s scores at the size of the training crops. The real set's features are taken only once."""

    def __init__(self, job: Job, pairs: int, device: torch.device, fast: bool) -> None:
        self.size = job.recipe.content.crop
        self.photos = list(_held_out("content", job.content, job.recipe.content.held_out, pairs, self.size).values())
        self.styles = _held_out("style", job.style, job.recipe.style.held_out, pairs, self.size)
        self.judge = Judge(job.networks, device, fast=fast)

    @cached_property
    def real(self) -> torch.Tensor:
        return self.judge.features(real_crops([open_picture(path) for path in self.styles], self.size))

    def untouched(self) -> Scores:
        return self._scores(lambda photo, style: photo)

    @torch.no_grad()
    def painted(self, network: Network) -> Scores:
        def paint(photo: np.ndarray, style: np.ndarray) -> np.ndarray:
            pair = torch.tensor(np.stack([photo, style]), device=self.judge.device).permute(0, 3, 1, 2) / 255
            rgb = network(pair[:1], network.encode(pair[1:]))[0]
            return (rgb.clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy()

        network.to(self.judge.device)
        return self._scores(paint)

    def _scores(self, paint: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Scores:
        outputs = list(map(paint, self.photos, cycle(self.styles.values())))
        distances = [self.judge.distances(a, [b])[0] for a, b in zip(self.photos, outputs, strict=True)]
        lpips, cfsd = map(fmean, zip(*distances, strict=True))
        fid = metrics.fid(self.judge.features(outputs), self.real)
        return {"ArtFID": metrics.artfid(fid, lpips), "FID": fid, "LPIPS": lpips, "CFSD": cfsd}


def _held_out(role: str, folders: Sequence[Path], share: float, most: int, size: int) -> dict[Path, np.ndarray]:
    squares = {}
    for path in spread(list(chain(*Pictures(folders, share).validation)), most):
        try:
            squares[path] = square(open_picture(path), size)
        except MogaoError as error:
            warnings.warn(f"skipping a picture: {error}", stacklevel=2)
    if len(squares) < 2:
        raise MogaoError(f"scoring needs 2 held-out {role} pictures, and has {len(squares)}; raise {role}.held_out")
    return squares
