"""What the shipped StyMam first copies: an underpainting, its ink, and where strokes go."""

from typing import ClassVar

import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.errors import MogaoError
from mogao.models.network import Drawing, Network
from mogao.training.objectives.base import Batch, ObjectiveSettings, Outcome, inked
from mogao.training.objectives.mural import MuralObjective, MuralSettings
from mogao.training.targets.draft import in_style


class SketchSettings(MuralSettings):
    style_params: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]]
    """Each collection's weight of line and flatness, from 0 to 1."""


class SketchObjective(MuralObjective):
    """The crops of a batch take the collections in turn. No stroke is laid, and no painting is looked at."""

    Settings: ClassVar[type[ObjectiveSettings]] = SketchSettings
    settings: SketchSettings

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        return Outcome(self._target_losses(batch, *self._sketched(network, batch, self._in_turn(batch, step))))

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        drawing, wanted, _ = self._sketched(network, batch, self._in_turn(batch, 0))
        both = inked(drawing), wanted[:, :3] * (1 - wanted[:, 3:])
        assert drawing.stroke_map is not None
        return [batch.content, *both, drawing.stroke_map[:, :3] / 2 + 0.5, drawing.stroke_map[:, 3:]]

    def _in_turn(self, batch: Batch, step: int) -> list[str]:
        names, count = list(self.settings.style_params), len(batch.content)
        return [names[(step * count + i) % len(names)] for i in range(count)]

    def _sketched(self, network: Network, batch: Batch, names: list[str]) -> tuple[Drawing, Tensor, Tensor]:
        """The network's drawing, and the wanted one with its style parameters, with a collection for each crop."""
        params = self.settings.style_params
        if network.config.output != "layers" or set(params) != set(network.collections):
            raise MogaoError("this objective needs a StyMam that outputs layers, and style_params for each collection")
        with torch.autocast(batch.content.device.type, enabled=False):
            style_params = batch.content.new_tensor([(*params[name], 0) for name in names])
            _, wanted = in_style(batch.content, batch.content_extra, style_params)
        encodings = [network.collection_encoding(name) for name in names]
        encoding = {key: torch.cat([each[key] for each in encodings]) for key in encodings[0]}
        return network(batch.content, encoding), wanted, style_params
