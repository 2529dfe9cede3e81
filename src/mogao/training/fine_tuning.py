"""Adapting the shipped StyMam to a user's pictures, against the clock."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import NamedTuple

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from mogao.evaluation.metrics import fid
from mogao.evaluation.networks import load_vgg
from mogao.evaluation.samples import as_tensor
from mogao.media.folders import find_pictures, spread
from mogao.media.pictures import open_picture
from mogao.models.catalog import SHIPPED
from mogao.models.network import Network
from mogao.models.stymam import StyMam
from mogao.models.weights import load_weights
from mogao.pipelines.stylizer import Stylizer
from mogao.storage import Progress, atomic
from mogao.styles.spec import STYLE_SIDE, StyleSpec
from mogao.styles.style_file import save_style
from mogao.training.cache import PictureCache
from mogao.training.data import CropSampler, PictureSet
from mogao.training.distributed import DistributedContext
from mogao.training.loader import BatchLoader
from mogao.training.log import contact_sheet
from mogao.training.loop import Step, fit
from mogao.training.objectives.base import Objective
from mogao.training.objectives.polish import ZOOM
from mogao.training.recipe import Recipe, Sampling, load_recipe
from mogao.training.trainer import Trainer

PRACTICE = SHIPPED.with_name("practice")
"""Photographs to practise on, since a user brings only paintings."""
WEIGHTS = SHIPPED.with_stem("stymam")
RECIPE_CHANGES = ("objective.trunk=true", "optimizer.lr=4e-4", "schedule.warmup_steps=20")
"""To `stymam-polish`, which trains only a collection's own few weights."""
FLAT_COLLECTIONS = ("murals", "ukiyoe")
"""The collections whose brush hardly shows."""
REVIEW_SECONDS = 20
"""Of training, between one look at the result and the next."""


class Candidate(NamedTuple):
    """A style, some photos painted in it, and their distance from the user's pictures."""

    spec: StyleSpec
    paintings: Tensor
    distance: float


class FineTuner:
    """Writes each style that is the nearest so far to `output` at once, so that stopping early loses little."""

    def __init__(
        self,
        spec: StyleSpec,
        paths: Sequence[Path],
        output: Path,
        preview: Path,
        device: torch.device,
        networks: Path | None,
        notify: Callable[[str], None],
    ) -> None:
        self.spec, self.paths, self.output, self.preview, self.notify = spec, list(paths), output, preview, notify
        self.context, self.networks = DistributedContext(device), networks
        self.vgg, self.stylizer = load_vgg("vgg16", networks).to(device), Stylizer(device=device)
        size = ZOOM * STYLE_SIDE, ZOOM * STYLE_SIDE * 3 // 4
        self.photos = [open_picture(path).reduced(*size) for path in find_pictures(PRACTICE)[::2]]
        self.best_distance = math.inf

    def run(self, deadline: float, advance: Progress) -> None:
        """`deadline` is a time on the monotonic clock."""
        with TemporaryDirectory(prefix="mogao-") as folder, torch.random.fork_rng(devices=[]):
            self.real = self._real_features(Path(folder))
            self._keep_if_best("with no training", untrained := self._candidate(self.spec))
            collection, start = self._nearest_collection()
            self._keep_if_best(f"starting from {collection}", start)
            self._train(collection, start.spec, Path(folder), deadline, advance)
        if self.best_distance == untrained.distance:
            self.notify("training came no nearer to your pictures than the style with no training, so that one is kept")

    def _nearest_collection(self) -> tuple[str, Candidate]:
        """The distance takes a worn wall's grain for an oil painter's dabs, so flat pigments start only from flat."""
        shipped = load_weights(WEIGHTS)
        names = FLAT_COLLECTIONS if self.spec.params.strokes < 0.5 else shipped.collections
        candidates = ((name, self._candidate(self._with_network(shipped, name))) for name in names)
        return min(candidates, key=lambda named: named[1].distance)

    def _train(self, collection: str, start: StyleSpec, folder: Path, deadline: float, advance: Progress) -> None:
        save_style(start, pigments := folder / "pigments.mogao")
        recipe = load_recipe("stymam-polish", RECIPE_CHANGES)
        objective = recipe.objective.model_copy(update={"collection": collection, "pigments": str(pigments)})
        trainer = Trainer(recipe.model_copy(update={"objective": objective}), self.context, self.networks)
        trainer.start_from(WEIGHTS)
        content = PictureSet([find_pictures(PRACTICE)] * 2 + [spread(self.paths, 12)])
        loader = BatchLoader(recipe, content, PictureSet([self.paths]), trainer.objective, folder, self.context)
        began = reviewed = monotonic()

        def share_done() -> float:
            return min((monotonic() - began) / (deadline - began), 1) if deadline > began else 1

        def after_step(step: Step) -> None:
            nonlocal reviewed
            if not step.rate or monotonic() > reviewed + REVIEW_SECONDS:
                trained = self._with_network(trainer.average, collection)
                self._keep_if_best(f"step {step.number}", self._candidate(trained))
                reviewed = monotonic()
            advance(share_done())

        fit(trainer, loader, _timed_rates(recipe, share_done), after_step)

    def _with_network(self, network: Network, collection: str) -> StyleSpec:
        assert isinstance(network, StyMam)
        # In mixed paint, much of what was read as the wall's grain is brushwork, which the strokes now supply.
        surface = self.spec.surface._replace(mottle=self.spec.surface.mottle * (1 - self.spec.params.strokes / 2))
        return self.spec._replace(surface=surface, network=network.only(collection, "learned"), collection="learned")

    def _candidate(self, spec: StyleSpec) -> Candidate:
        style = self.stylizer.style(spec)
        paintings = torch.cat([as_tensor(self.stylizer(photo, style)) for photo in self.photos])
        return Candidate(spec, paintings, fid(self._features(F.avg_pool2d(paintings, ZOOM)), self.real))

    def _keep_if_best(self, label: str, candidate: Candidate) -> None:
        if is_best := candidate.distance < self.best_distance:
            self.best_distance = candidate.distance
            save_style(candidate.spec, self.output)
            with atomic(self.preview) as temporary:
                Image.fromarray(contact_sheet(candidate.paintings.chunk(2)).numpy()).save(temporary, quality=92)
        self.notify(f"{label}: distance {candidate.distance:.1f}{f'; saved, see {self.preview}' if is_best else ''}")

    def _real_features(self, folder: Path) -> Tensor:
        sampling, cache = Sampling(crop=STYLE_SIDE, sides=(STYLE_SIDE,)), PictureCache(folder, Objective.prepare)
        numbers = range(min(max(len(self.paths), 4), 24))
        return self._features(CropSampler([self.paths], sampling, (0,), cache).take(numbers, self.context.device)[0])

    @torch.no_grad()
    def _features(self, pictures: Tensor) -> Tensor:
        """A sample of places at two depths of VGG, [places, channels]: their Fréchet distance compares brushwork."""
        device = self.context.device
        with torch.autocast(device.type, torch.bfloat16, self.context.dtype("auto") == torch.bfloat16):
            layers = [self.vgg(picture[None].to(device), ["relu2_2", "relu3_1"]) for picture in pictures]
        places = [torch.cat([fine[..., ::6, ::6], coarse[..., ::3, ::3]], 1)[0].flatten(1).T for fine, coarse in layers]
        return torch.cat(places).float().log1p()


def _timed_rates(recipe: Recipe, share_done: Callable[[], float]) -> Iterator[float]:
    """The recipe's warm-up and linear decay, with the clock in place of a number of steps. The last rate is 0."""
    for step in itertools.count(1):
        left = 1 - share_done()
        yield recipe.optimizer.lr * min(step / recipe.schedule.warmup_steps, left / recipe.schedule.decay_share, 1)
        if not left:
            return
