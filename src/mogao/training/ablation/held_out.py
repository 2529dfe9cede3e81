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
from mogao.evaluation.metric_networks import MetricNetworks
from mogao.evaluation.samples import as_pixels, as_tensor, real_crops, square
from mogao.media.folders import spread
from mogao.media.pictures import open_picture
from mogao.models.network import Network
from mogao.training.data import picture_set
from mogao.training.run import TrainingJob

Scores = dict[str, float]


class HeldOutSet:
    """`mogao evaluate`'s scores at the size of the training crops. The real set's features are taken only once."""

    def __init__(self, job: TrainingJob, pairs: int, device: torch.device, fast: bool) -> None:
        self.size = job.recipe.content.crop
        self.photos = list(_held_out("content", job.content, job.recipe.content.held_out, pairs, self.size).values())
        self.styles = _held_out("style", job.style, job.recipe.style.held_out, pairs, self.size)
        self.scorer = MetricNetworks(job.networks, device, fast=fast)

    @cached_property
    def real(self) -> torch.Tensor:
        return self.scorer.features(real_crops([open_picture(path) for path in self.styles], self.size))

    def description(self) -> str:
        names = self.scorer.names
        return (
            f"{len(self.photos)} held-out photos at {self.size} px, against {len(self.real)} crops of "
            f"{len(self.styles)} held-out styles. Lower is better. FID: {names['fid']}. LPIPS: {names['lpips']}. "
            f"CFSD: {names['cfsd']}. Scored in {names['precision']}."
        )

    def untouched(self) -> Scores:
        return self._scores(lambda photo, style: photo)

    @torch.no_grad()
    def painted(self, network: Network) -> Scores:
        def paint(photo: np.ndarray, style: np.ndarray) -> np.ndarray:
            content, picture = (as_tensor(pixels).to(self.scorer.device) for pixels in (photo, style))
            return as_pixels(network(content, network.encode(picture)).color)

        network.to(self.scorer.device)
        return self._scores(paint)

    def _scores(self, paint: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Scores:
        scorer, outputs = self.scorer, list(map(paint, self.photos, cycle(self.styles.values())))
        pairs = zip(self.photos, outputs, strict=True)
        each = [scorer.content_scores(*map(scorer.activations, pair)) for pair in pairs]
        lpips, cfsd = (fmean(scores[name] for scores in each) for name in ("lpips", "cfsd"))
        fid = metrics.fid(scorer.features(outputs), self.real)
        return {"ArtFID": metrics.artfid(fid, lpips), "FID": fid, "LPIPS": lpips, "CFSD": cfsd}


def _held_out(role: str, folders: Sequence[Path], share: float, most: int, size: int) -> dict[Path, np.ndarray]:
    squares = {}
    for path in spread(list(chain(*picture_set(folders, share).validation)), most):
        try:
            squares[path] = square(open_picture(path), size)
        except MogaoError as error:
            warnings.warn(f"skipping a picture: {error}", stacklevel=2)
    if len(squares) < 2:
        raise MogaoError(f"scoring needs 2 held-out {role} pictures, and has {len(squares)}; raise {role}.held_out")
    return squares
