"""Learning to find damage. The content pictures are murals, and the style pictures are masks, white where lost."""

from pathlib import Path
from typing import ClassVar

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.conservation.restoration.inference import damage_logits
from mogao.models.network import Network
from mogao.training.objectives.base import Batch, ObjectiveSettings, Outcome
from mogao.training.objectives.inpainting import WallObjective
from mogao.training.targets.damage import damaged
from mogao.training.targets.walls import turned, wall_and_prompt


class DetectionSettings(ObjectiveSettings):
    """The losses' weights."""

    cross_entropy: NonNegativeFloat = 3
    dice: NonNegativeFloat = 0.5
    """Counts each crop alike, so that hairline cracks are not outweighed by large flakes."""


class DetectionObjective(WallObjective):
    Settings: ClassVar[type[ObjectiveSettings]] = DetectionSettings

    def __init__(self, settings: DetectionSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        self.settings = settings

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        _, lost, logits = _found(network, batch, generator)
        likely = logits.sigmoid()
        overlap, total = (x.sum((1, 2, 3)) + 20 for x in (2 * likely * lost, likely + lost))
        return Outcome(
            {
                "cross_entropy": self.settings.cross_entropy * F.binary_cross_entropy_with_logits(logits, lost),
                "dice": self.settings.dice * (1 - overlap / total).mean(),
            }
        )

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        wall, lost, logits = _found(network, batch, torch.Generator().manual_seed(0))
        return [wall, logits.sigmoid(), lost]


def _found(network: Network, batch: Batch, generator: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """The damaged wall, its losses, and the network's logits."""
    with torch.autocast(batch.content.device.type, enabled=False):
        wall, prompt = wall_and_prompt(batch.content, generator)
        wall, lost = damaged(wall, turned(batch.paired(batch.style[:, :1]), generator).contiguous(), generator)
    return wall, lost, damage_logits(network, wall, network.encode(prompt))
