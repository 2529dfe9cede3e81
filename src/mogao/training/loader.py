"""A run's batches: content and style crops, for training and for validation."""

import math
from collections.abc import Iterator
from pathlib import Path

from torch import Tensor

from mogao.training.cache import PictureCache
from mogao.training.data import CropSampler, PictureSet
from mogao.training.distributed import DistributedContext
from mogao.training.objectives.base import Batch, Objective
from mogao.training.recipe import Recipe


class BatchLoader:
    def __init__(
        self,
        recipe: Recipe,
        content: PictureSet,
        style: PictureSet,
        objective: Objective,
        cache: Path,
        context: DistributedContext,
    ) -> None:
        self.context, self.validates = context, bool(content.validation or style.validation)
        self._training, self._validation = [], []
        roles = [(content, recipe.content, objective.prepare), (style, recipe.style, Objective.prepare)]
        for role, (pictures, sampling, prepare) in enumerate(roles):
            stacks, held_out = PictureCache(cache, prepare), pictures.validation or pictures.training
            self._training.append(CropSampler(pictures.training, sampling, (recipe.seed, role), stacks))
            self._validation.append(CropSampler(held_out, sampling, (0, role + 2), stacks))
        self.steps_per_epoch = math.ceil(len(self._training[0]) / recipe.content.batch)

    def training(self, step: int) -> Batch:
        """This process's share of the step's batch."""
        return self._part(self._training, step * self.context.processes + self.context.rank)

    def validation(self, most: int) -> Iterator[Batch]:
        """The same batches each time, of held-out pictures where there are any. One process takes them all."""
        content = self._validation[0]
        for number in range(min(most, math.ceil(len(content) * self.context.processes / content.sampling.batch))):
            yield self._part(self._validation, number)

    def _part(self, both: list[CropSampler], number: int) -> Batch:
        """Each batch is cut into one part for each process, and the parts are numbered through the run."""
        tensors: list[Tensor] = []
        for crops in both:
            each = crops.sampling.batch // self.context.processes
            tensors += crops.take(range(number * each, (number + 1) * each), self.context.device)
        return Batch(*tensors)
