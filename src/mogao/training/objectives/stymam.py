"""StyMam's objective (Eq 5-7)."""

from pathlib import Path
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from mogao.errors import MogaoError
from mogao.models.network import Network
from mogao.training.objectives.base import Batch, Objective, ObjectiveSettings, Outcome
from mogao.training.objectives.dh_mamba import load_loss_network
from mogao.training.objectives.discriminator import Discriminator


class AdversarialSettings(ObjectiveSettings):
    """The λ of Eq 7, and M of Eq 6 (`scales`)."""

    loss_network: Literal["vgg19", "vgg16"] = "vgg19"
    content: NonNegativeFloat = 1
    adversarial: NonNegativeFloat = 5
    scales: int = Field(default=3, ge=1, le=5)
    critic_widths: tuple[PositiveInt, ...] = Field(default=(64, 128, 256), min_length=1)


class AdversarialObjective(Objective):
    Settings = AdversarialSettings
    critic: Discriminator

    def __init__(self, settings: AdversarialSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        self.settings, self.vgg = settings, load_loss_network(settings.loss_network, networks)
        self.critic, self.loss_network = Discriminator([3] * settings.scales, settings.critic_widths), self.vgg.name

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        if network.config.output != "picture":
            raise MogaoError("the stymam objective trains a finished picture, so network.output must be picture")
        painted = batch.painted(network, network.encode(batch.style))
        layers = zip(self.vgg(painted), self.vgg(batch.content), strict=True)
        content = torch.stack([F.mse_loss(made.float(), wanted.float()) for made, wanted in layers]).sum()  # Eq 5
        made, real = self._pyramid(painted), self._pyramid(batch.style)
        # The generator takes -log D in place of Eq 6's log(1 - D), whose gradient vanishes while the critic wins.
        adversarial = self.critic.generator_loss(made)
        losses = {"content": self.settings.content * content, "adversarial": self.settings.adversarial * adversarial}
        return Outcome(losses, lambda: {"critic": self.critic.loss(real, made)})

    def critic_optimizer(self, critic: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam(critic.parameters(), 2e-4, betas=(0.5, 0.999))

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        return [batch.content, batch.painted(network, network.encode(batch.style)), batch.style]

    def _pyramid(self, picture: Tensor) -> list[Tensor]:
        return [F.avg_pool2d(2 * picture - 1, 2**scale) for scale in range(self.settings.scales)]
