"""What the shipped StyMam first copies: an underpainting, its ink, and where strokes go."""

from typing import ClassVar

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.color.filters import blur, length, luma, slopes
from mogao.errors import MogaoError
from mogao.layers.brush import CELL
from mogao.models.network import Network
from mogao.models.stymam import StyMam
from mogao.training.mural.draft import in_manner, perceived
from mogao.training.mural.objective import MuralObjective, MuralSettings
from mogao.training.objective import Batch, Losses, ObjectiveSettings, Outcome


def fields(photo: Tensor, flat: Tensor) -> Tensor:
    """`layers.brush.FIELDS` for a photo and its flattened shapes, each [batch, 3, H, W]."""
    dx, dy = slopes(perceived(F.avg_pool2d(torch.lerp(photo, flat, 0.5), 2)))
    tensor = torch.stack([(dy * dy - dx * dx).sum(1), (-2 * dx * dy).sum(1), (dx * dx + dy * dy).sum(1)], 1)
    tensor = F.avg_pool2d(tensor, CELL // 2)
    near, far = blur(tensor, 0.8), blur(tensor, 2.5)
    both = near + 2 * far
    forms = both[:, :2] / (both[:, 2:] + 3e-4)
    # Strokes are bold in grass and foliage, quiet in a clear sky or on a cheek, and keep off small, strong features.
    busy = blur(F.avg_pool2d(length(perceived(photo) - perceived(flat)), CELL), 2.0)
    skin = blur(_skin(F.avg_pool2d(flat, CELL)), 1.5)
    vigor = 0.55 + 0.65 * (busy / 0.03).tanh() * (1 - 0.9 * skin)
    feature = (near[:, 2:] - 0.6 * length(near[:, :2])).sqrt() / (0.03 + 0.9 * busy)
    return torch.cat([forms, vigor, (1.7 - (1.1 + 2 * skin) * feature).clamp(0.1, 1)], 1)


def _skin(rgb: Tensor) -> Tensor:
    """How much a colour is like skin, 0 to 1."""
    red, green, blue = (rgb / (luma(rgb) + 0.1)).split(1, 1)
    return (-(((red - green - 0.24) / 0.19) ** 4) - ((green - blue - 0.14) / 0.15) ** 4).clamp(min=-20).exp()


class SketchSettings(MuralSettings):
    manners: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]]
    """Each collection's weight of line and flatness, from 0 to 1."""
    fields: NonNegativeFloat = 0.5


class SketchObjective(MuralObjective):
    """The crops of a batch take the collections in turn. No stroke is laid, and no painting is looked at."""

    Settings: ClassVar[type[ObjectiveSettings]] = SketchSettings
    settings: SketchSettings

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        return Outcome(self._sketching(batch, *self._sketched(network, batch, self._in_turn(batch, step))))

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        drawing, made, wanted = self._sketched(network, batch, self._in_turn(batch, 0))
        inked = drawing[:, :3] * (-16 * drawing[:, 3:]).sigmoid(), wanted[:, :3] * (1 - wanted[:, 3:])
        return [batch.content, *inked, made[:, :3] / 2 + 0.5, made[:, 3:]]

    def _in_turn(self, batch: Batch, step: int) -> list[str]:
        names, count = list(self.settings.manners), len(batch.content)
        return [names[(step * count + i) % len(names)] for i in range(count)]

    def _sketched(self, network: Network, batch: Batch, names: list[str]) -> tuple[Tensor, Tensor, Tensor]:
        """The network's underpainting and fields, and the wanted underpainting, with a collection for each crop."""
        manners = self.settings.manners
        if not isinstance(network, StyMam) or network.to_fields is None or set(manners) != set(network.collections):
            raise MogaoError("this objective needs a StyMam that draws, and a manner for each of its collections")
        with torch.autocast(batch.content.device.type, enabled=False):
            manner = batch.content.new_tensor([(*manners[name], 0) for name in names])
            _, wanted = in_manner(batch.content, batch.content_extra, manner)
        drawing, quarter = network.plan(batch.content, torch.cat([network.recall(name)["affine"] for name in names]))
        return drawing, network.to_fields(quarter).float(), wanted

    def _sketching(self, batch: Batch, drawing: Tensor, made: Tensor, wanted: Tensor) -> Losses:
        with torch.autocast(drawing.device.type, enabled=False):
            error = made - fields(batch.content, batch.content_extra[:, :3])
        return self._copying(drawing, wanted) | {"fields": self.settings.fields * error.abs().mean()}
