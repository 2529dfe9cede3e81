"""What a network is trained to do. The loop knows an objective only through this class."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, NamedTuple

import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn

from mogao.models.network import Drawing, Encoding, Network

Losses = dict[str, Tensor]
"""Named scalars, already weighted. Each is a mean over the batch, so that several processes equal one."""


class Section(BaseModel):
    """A table of a recipe."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ObjectiveSettings(Section):
    """The `[objective]` table. Each objective adds its own keys."""

    name: str


class Batch(NamedTuple):
    """Crops, [batch, channels, H, W] from 0 to 1, channels last. The extras are what the objective prepared.

    The number of styles divides the number of contents.
    """

    content: Tensor
    content_extra: Tensor
    style: Tensor
    style_extra: Tensor

    def paired(self, styles: Tensor) -> Tensor:
        """One entry for each style -> one entry for each content. Pairs do not depend on the number of processes."""
        return styles.repeat_interleave(len(self.content) // len(self.style), 0)

    def paired_encoding(self, encoding: Encoding) -> Encoding:
        return {key: self.paired(tensor) for key, tensor in encoding.items()}

    def painted(self, network: Network, encoding: Encoding) -> Tensor:
        """Each content in its own style, from the styles' `encoding`."""
        return network(self.content, self.paired_encoding(encoding)).color


class Outcome(NamedTuple):
    """`critic` is called after the network's update, and must use only detached tensors. None rests the critic."""

    losses: Losses
    critic: Callable[[], Losses] | None = None


class Objective(nn.Module, ABC):
    """Only `critic` is checkpointed. Anything else must follow from the settings, or a resumed run would differ."""

    Settings: ClassVar[type[ObjectiveSettings]]

    def __init__(self, settings: ObjectiveSettings, networks: Path | None = None) -> None:
        """`networks` is the user's folder of loss networks, if any."""
        super().__init__()
        self.critic: nn.Module | None = None
        """Trainable parts of the objective's own. They are frozen while the network's losses are taken."""
        self.initial: Network | None = None
        """A frozen copy of the weights that `--start` named, also when the run is resumed."""
        self.loss_network = "none"
        """The pretrained network that is really in use, for the run's record."""

    def check(self, network: Network, content_crop: int, style_crop: int, styles: int) -> None:
        """Refuse a run that cannot work, before its folder is claimed. `styles` is how many each process takes."""

    @staticmethod
    def prepare(picture: Tensor, path: Path) -> Tensor:
        """A whole content picture, [3, H, W] from 0 to 1 -> uint8 [C, H, W], cached and then cropped along with it."""
        return torch.empty(0, *picture.shape[1:], dtype=torch.uint8)

    @abstractmethod
    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        """Runs under the recipe's autocast. `step` counts from 0. `generator` is on the CPU, seeded for this step."""

    def critic_optimizer(self, critic: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam(critic.parameters(), 1e-3, betas=(0.0, 0.99))

    @abstractmethod
    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        """The rows of a contact sheet, each [batch, 1 | 3, H, W] from 0 to 1, of any size."""


def inked(drawing: Drawing) -> Tensor:
    """A drawing's shapes with its ink in black, for a preview."""
    return drawing.color * (-16 * drawing.ink).sigmoid()
