"""A run's batches: content and style crops, for training and for validation."""

import math
from collections.abc import Iterator
from pathlib import Path

from mogao.training.cache import PictureCache
from mogao.training.data import Crops, Pictures
from mogao.training.machine import Machine
from mogao.training.objective import Batch, Objective
from mogao.training.recipe import Recipe

VALIDATION_BATCHES = 16


class Feed:
    def __init__(
        self, recipe: Recipe, content: Pictures, style: Pictures, objective: Objective, cache: Path, machine: Machine
    ) -> None:
        self.machine, self.validates = machine, bool(content.validation or style.validation)
        self._training, self._validation = [], []
        roles = [(content, recipe.content, objective.prepare), (style, recipe.style, objective.prepare_style)]
        for role, (pictures, sampling, prepare) in enumerate(roles):
            stacks = PictureCache(cache, prepare, f"{role} {recipe.objective.name} {objective.cache_key}")
            self._training.append(Crops(pictures.training, sampling, (recipe.seed, role), stacks))
            self._validation.append(Crops(pictures.validation or pictures.training, sampling, (0, role + 2), stacks))
        self.steps_per_epoch = math.ceil(len(self._training[0]) / recipe.content.batch)

    def training(self, step: int) -> Batch:
        """This process's share of the step's batch."""
        return self._batch(self._training, step)

    def validation(self) -> Iterator[Batch]:
        """The same batches each time, of held-out pictures where there are any."""
        content = self._validation[0]
        for number in range(min(VALIDATION_BATCHES, math.ceil(len(content) / len(self._share(content, 0))))):
            yield self._batch(self._validation, number)

    def _share(self, crops: Crops, number: int) -> range:
        return self.machine.share(crops.sampling.batch, number)

    def _batch(self, both: list[Crops], number: int) -> Batch:
        content, style = (crops.take(self._share(crops, number), self.machine.device) for crops in both)
        return Batch(*content, *style)
