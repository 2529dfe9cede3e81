"""What the shipped StyMam first copies: an underpainting, its ink, and where strokes go."""

from typing import ClassVar

import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.errors import MogaoError
from mogao.models.network import Network
from mogao.models.stymam import StyMam
from mogao.training.objectives.base import Batch, ObjectiveSettings, Outcome
from mogao.training.objectives.mural import MuralObjective, MuralSettings
from mogao.training.targets.draft import in_manner


class SketchSettings(MuralSettings):
    manners: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]]
    """Each collection's weight of line and flatness, from 0 to 1."""


class SketchObjective(MuralObjective):
    """The crops of a batch take the collections in turn. No stroke is laid, and no painting is looked at."""

    Settings: ClassVar[type[ObjectiveSettings]] = SketchSettings
    settings: SketchSettings

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        return Outcome(self._copying(batch, *self._sketched(network, batch, self._in_turn(batch, step))))

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        drawing, made, wanted, _ = self._sketched(network, batch, self._in_turn(batch, 0))
        inked = drawing[:, :3] * (-16 * drawing[:, 3:]).sigmoid(), wanted[:, :3] * (1 - wanted[:, 3:])
        return [batch.content, *inked, made[:, :3] / 2 + 0.5, made[:, 3:4]]

    def _in_turn(self, batch: Batch, step: int) -> list[str]:
        names, count = list(self.settings.manners), len(batch.content)
        return [names[(step * count + i) % len(names)] for i in range(count)]

    def _sketched(self, network: Network, batch: Batch, names: list[str]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The network's underpainting and fields, and the wanted one and its manner, a collection for each crop."""
        manners = self.settings.manners
        if not isinstance(network, StyMam) or network.to_fields is None or set(manners) != set(network.collections):
            raise MogaoError("this objective needs a StyMam that draws, and a manner for each of its collections")
        with torch.autocast(batch.content.device.type, enabled=False):
            manner = batch.content.new_tensor([(*manners[name], 0) for name in names])
            _, wanted = in_manner(batch.content, batch.content_extra, manner)
        drawing, quarter = network.plan(batch.content, torch.cat([network.recall(name)["affine"] for name in names]))
        return drawing, network.to_fields(quarter).float(), wanted, manner
