"""Adapting the shipped StyMam to a user's pictures, against the clock."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from mogao.evaluation.metrics import fid
from mogao.evaluation.networks import load_vgg
from mogao.media.folders import find_pictures, spread
from mogao.media.pictures import open_picture
from mogao.models.stymam import StyMam
from mogao.models.weights import SHIPPED, load_weights
from mogao.pipelines.stylizer import Stylizer
from mogao.storage import atomic
from mogao.styles.spec import STYLE_SIDE, StyleSpec
from mogao.styles.style_file import save_style
from mogao.training.cache import PictureCache
from mogao.training.data import Crops
from mogao.training.distributed import DistributedContext
from mogao.training.objectives.base import Batch
from mogao.training.objectives.polish import ZOOM
from mogao.training.recipe import load_recipe
from mogao.training.trainer import Trainer

PRACTICE = SHIPPED.with_name("practice")
"""Photographs to practise on, since a user brings only paintings."""
WEIGHTS = SHIPPED.with_stem("stymam")
RATE = 4e-4
REVIEW = 20
"""Seconds of training between one look at the result and the next."""


class Lesson:
    """It starts from whichever built-in collection comes nearest, and trains the whole network by `stymam-polish`."""

    def __init__(self, source: StyleSpec, paths: Sequence[Path], device: torch.device, networks: Path | None) -> None:
        self.source, self.paths, self.machine, self.networks = source, list(paths), DistributedContext(device), networks
        self.vgg, self.stylizer = load_vgg("vgg16", networks).to(device), Stylizer(device=device)
        self.photos = [
            open_picture(path).reduced(ZOOM * STYLE_SIDE, ZOOM * STYLE_SIDE * 3 // 4)
            for path in find_pictures(PRACTICE)[::2]
        ]

    def take(
        self, deadline: float, output: Path, preview: Path, say: Callable[[str], None], advance: Callable[[float], None]
    ) -> None:
        """Each style that is the nearest so far is written at once, so stopping early loses little."""
        began, best = time.monotonic(), math.inf
        with TemporaryDirectory(prefix="mogao-") as folder, torch.random.fork_rng(devices=[]):
            for label, source, painted, distance in self._candidates(Path(folder), deadline):
                if kept := distance < best:
                    best = distance
                    save_style(source, output)
                    _save_preview(painted, preview)
                if label:
                    say(f"{label}: distance {distance:.1f}{f'; saved, see {preview}' if kept else ''}")
                advance(min((time.monotonic() - began) / max(deadline - began, 1), 1))

    def _candidates(self, folder: Path, deadline: float) -> Iterator[tuple[str, StyleSpec, Tensor, float]]:
        recipe = load_recipe("stymam-polish")
        cache = PictureCache(folder, lambda picture: torch.empty(0, *picture.shape[1:], dtype=torch.uint8))
        whole = Crops([self.paths], recipe.style.model_copy(update={"crop": STYLE_SIDE}), (0,), cache)
        real = self._features(whole.take(range(min(max(len(self.paths), 4), 24)), self.machine.device)[0])

        def judged(source: StyleSpec) -> tuple[StyleSpec, Tensor, float]:
            style = self.stylizer.style(source)
            pictures = np.stack([self.stylizer(photo, style) for photo in self.photos])
            painted = torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255
            return source, painted, fid(self._features(F.avg_pool2d(painted, ZOOM).to(self.machine.device)), real)

        yield "with no training", *judged(self.source)
        shipped = load_weights(WEIGHTS)
        trials = {name: judged(self._carrying(shipped, name)) for name in shipped.collections}
        name = min(trials, key=lambda name: trials[name][2])
        yield f"starting from {name}", *trials[name]

        save_style(trials[name][0], pigments := folder / "pigments.mogao")
        objective = recipe.objective.model_copy(update={"collection": name, "pigments": str(pigments), "trunk": True})
        trainer = Trainer(recipe.model_copy(update={"objective": objective}), self.machine, self.networks)
        trainer.start_from(WEIGHTS)
        practice = [find_pictures(PRACTICE)] * 2 + [spread(self.paths, 12)]
        content = Crops(practice, recipe.content, (1,), PictureCache(folder, trainer.objective.prepare))
        style, began = Crops([self.paths], recipe.style, (2,), cache), time.monotonic()
        review = began + REVIEW
        for step in itertools.count():
            left = max(deadline - time.monotonic(), 0) / max(deadline - began, 1)
            trainer.step(
                Batch(*self._crops(content, step), *self._crops(style, step)),
                step,
                RATE * min((step + 1) / 20, 2 * left, 1),
            )
            if not left or time.monotonic() > review:
                yield f"step {step + 1}", *judged(self._carrying(trainer.average, name))
                review = time.monotonic() + REVIEW
            if not left:
                return

    def _crops(self, crops: Crops, step: int) -> tuple[Tensor, Tensor]:
        return crops.take(range(step * crops.sampling.batch, (step + 1) * crops.sampling.batch), self.machine.device)

    def _carrying(self, network: object, collection: str) -> StyleSpec:
        assert isinstance(network, StyMam)
        # Much of what was read as the wall's grain is brushwork, which the strokes now supply.
        surface = self.source.surface._replace(mottle=self.source.surface.mottle / 2)
        return self.source._replace(surface=surface, network=network.only(collection, "learned"), collection="learned")

    @torch.no_grad()
    def _features(self, pictures: Tensor) -> Tensor:
        """A sample of places at two depths of VGG, [places, channels]: their Fréchet distance compares brushwork."""
        with torch.autocast(pictures.device.type, torch.bfloat16, self.machine.dtype("auto") == torch.bfloat16):
            looks = [self.vgg(picture[None], ["relu2_2", "relu3_1"]) for picture in pictures]
        places = [torch.cat([fine[..., ::6, ::6], coarse[..., ::3, ::3]], 1)[0].flatten(1).T for fine, coarse in looks]
        return torch.cat(places).float().log1p()


def _save_preview(painted: Tensor, path: Path) -> None:
    sheet = torch.cat([torch.cat(list(row), 2) for row in painted.chunk(2)], 1)
    with atomic(path) as temporary:
        Image.fromarray((sheet * 255).round().byte().permute(1, 2, 0).numpy()).save(temporary, quality=92)
