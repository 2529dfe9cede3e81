"""Learning to fill losses. The content pictures are murals, and the style pictures are masks, white where lost."""

from pathlib import Path
from typing import ClassVar

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt
from torch import Tensor

from mogao.conservation.restoration.inference import PROMPT, RIM, inpaint
from mogao.errors import MogaoError
from mogao.models.network import Network
from mogao.training.objectives.base import Batch, Objective, ObjectiveSettings, Outcome
from mogao.training.targets.walls import bands, blots, turned, uniform, wall_and_prompt


class InpaintingSettings(ObjectiveSettings):
    """The weights of the errors inside the losses."""

    absolute: NonNegativeFloat = 3
    root_mean_square: NonNegativeFloat = 7
    wide_steps: NonNegativeInt = 0
    """For this many steps the network fills whole losses. Then it fills only their rims, as it does in use."""


class WallObjective(Objective):
    """An objective whose content crops hold a wall and its prompt, and whose style crops are masks for that wall."""

    def check(self, network: Network, content_crop: int, style_crop: int, styles: int) -> None:
        if not network.restores:
            raise MogaoError("this objective needs network.restores")
        if content_crop != style_crop + PROMPT:
            raise MogaoError(f"content.crop must be {PROMPT} more than style.crop, to leave room for the prompt")


class InpaintingObjective(WallObjective):
    Settings: ClassVar[type[ObjectiveSettings]] = InpaintingSettings

    def __init__(self, settings: InpaintingSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        self.settings = settings

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        wall, lost, filled = _filled(network, batch, generator, step < self.settings.wide_steps)
        error, count = filled - wall, 3 * lost.sum((1, 2, 3)) + 1
        absolute, square = (x.sum((1, 2, 3)) / count for x in (error.abs(), error.square()))
        return Outcome(
            {
                "absolute": self.settings.absolute * absolute.mean(),
                "root_mean_square": self.settings.root_mean_square * (square + 1e-6).sqrt().mean(),
            }
        )

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        wall, lost, filled = _filled(network, batch, torch.Generator().manual_seed(0))
        return [wall.maximum(lost), filled, wall]


def _filled(
    network: Network, batch: Batch, generator: torch.Generator, wide: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    """The wall, its losses and its fill. Only lost pixels teach, so several shapes are laid on each wall."""
    wall, prompt = wall_and_prompt(batch.content, generator)
    masks = batch.paired(batch.style[:, :1]).contiguous()
    shapes = [turned(masks.roll(shift, 0), generator) > uniform(wall, 0.25, 0.6, generator) for shift in range(2)]
    shapes.append(blots(wall, 24, uniform(wall, 0.7, 2.5, generator), generator) > 0)
    shapes.append(blots(wall, 6, uniform(wall, 1.2, 2.5, generator), generator) > 0)
    shapes += [bands(wall, uniform(wall, -widest / 2, widest, generator), generator) > 0 for widest in (2, 3, 8)]
    lost = torch.stack(shapes).any(0).to(wall)
    if not wide:
        reach = RIM - 2  # A square of this half-width has its corners about `RIM` away.
        near = F.max_pool2d(1 - lost, (2 * reach + 1, 1), 1, (reach, 0))
        lost = lost * F.max_pool2d(near, (1, 2 * reach + 1), 1, (0, reach))
    wall = wall.contiguous(memory_format=torch.channels_last)
    return wall, lost, inpaint(network, wall, lost, network.encode(prompt))
