"""`mogao`, with one more objective: it is quick, uses every part of the seam, and can be made to fail at a step."""

import os
import signal

import torch
from torch import nn

from mogao.cli.app import main
from mogao.training.objectives.base import Objective, ObjectiveSettings, Outcome
from mogao.training.objectives.registry import OBJECTIVES


class ToySettings(ObjectiveSettings):
    noise: float = 0.1


class Toy(Objective):
    Settings = ToySettings

    def __init__(self, settings, networks=None):
        super().__init__(settings, networks)
        self.noise = settings.noise
        self.critic = nn.utils.parametrizations.spectral_norm(nn.Conv2d(3, 4, 3))

    @staticmethod
    def prepare(picture, path):
        return (255 - picture * 255).round().byte()

    def losses(self, network, batch, step, generator):
        if os.environ.get("KILL_AT") == str(step):
            os.kill(os.getpid(), signal.SIGKILL)
        painted = self.preview(network, batch)[1]
        noise = (torch.randn(painted.shape, generator=generator) + torch.randn(painted.shape)).to(painted.device)
        losses = {
            "fit": (painted - batch.content_extra + self.noise * noise).square().mean(),
            "fool": self.critic(painted).square().mean() * (torch.nan if os.environ.get("NAN_AT") == str(step) else 1),
        }

        def critic():
            return {"critic": (self.critic(painted.detach()) - 1).square().mean()}

        return Outcome(losses, critic if step % 3 < 2 else None)

    def preview(self, network, batch):
        encoding = {key: batch.paired(tensor) for key, tensor in network.encode(batch.style).items()}
        return [batch.style, network(batch.content, encoding).color]


if __name__ == "__main__":
    OBJECTIVES["toy"] = Toy
    main()
