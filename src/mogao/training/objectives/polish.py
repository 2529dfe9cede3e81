"""The shipped StyMam's second stage, and `mogao learn`: bring one collection's finished pictures nearer to its own."""

from pathlib import Path

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.color.palette import fit_table
from mogao.errors import MogaoError
from mogao.evaluation.networks import load_vgg
from mogao.models.network import Network
from mogao.models.stymam import brushed
from mogao.render.reference import finish
from mogao.styles.catalog import BUILT_IN
from mogao.styles.spec import built_in_source
from mogao.styles.style_file import load_style
from mogao.training.objectives.base import Batch, Losses, Outcome
from mogao.training.objectives.discriminator import Discriminator
from mogao.training.objectives.sketch import SketchObjective, SketchSettings

TAPS = {"relu1_2": 64, "relu2_2": 128, "relu3_1": 256}
ZOOM = 2
"""A picture is drawn about twice as large as the paintings are read, so the critic sees it halved."""


class PolishSettings(SketchSettings):
    collection: str
    pigments: str = ""
    """The built-in style or style file whose colours finish the picture, if it is not the collection's own."""
    trunk: bool = False
    """Train the weights that the collections share, too. The other collections are then spoilt."""
    adversarial: NonNegativeFloat = 1
    moments: NonNegativeFloat = 1


class PolishObjective(SketchObjective):
    """The sketch holds the picture in place, as Eq 5 does. The critic's scales are three layers of VGG-16."""

    Settings = PolishSettings
    settings: PolishSettings
    critic: Discriminator

    def __init__(self, settings: PolishSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        if settings.collection not in settings.manners:
            raise MogaoError(f"objective.collection must be one of {', '.join(settings.manners)}")
        name = settings.pigments or settings.collection
        self.source = built_in_source(name) if name in BUILT_IN else load_style(Path(name))
        self.vgg, self.loss_network = load_vgg("vgg16", networks), "vgg16"
        self.critic = Discriminator(list(TAPS.values()), [48])

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        for name, parameter in network.named_parameters():
            parameter.requires_grad_(self.settings.trunk or name.startswith("hands."))
        losses, painted = self._painted(network, batch, generator)
        made, real = self.views(painted), self.views(batch.style)
        losses["adversarial"] = self.settings.adversarial * self.critic.surprise(made)
        moments = [(_moments(a) - _moments(b)).square().mean() for a, b in zip(made, real, strict=True)]
        losses["moments"] = self.settings.moments * torch.stack(moments).mean()
        return Outcome(losses, lambda: {"critic": self.critic.loss(real, made)})

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        return [batch.content, self._painted(network, batch, torch.Generator())[1], batch.style]

    def views(self, picture: Tensor) -> list[Tensor]:
        """Strong features are softened, so that the critic attends to texture more than to subjects."""
        return [features.log1p() for features in self.vgg(picture, list(TAPS))]

    def _painted(self, network: Network, batch: Batch, generator: torch.Generator) -> tuple[Losses, Tensor]:
        """The sketch's losses, and the pictures as a user would get them."""
        name, count = self.settings.collection, len(batch.content)
        drawing, fields, wanted, manner = self._sketched(network, batch, [name] * count)
        noise = torch.randn(drawing[:, :1].shape, generator=generator).to(drawing.device)
        stroked = brushed(drawing, fields, noise, network.recall(name)["brush"][0])
        with torch.autocast(drawing.device.type, enabled=False):
            colors = batch.content[..., ::8, ::8].permute(0, 2, 3, 1).flatten(0, 2).cpu()
            palette, mixing, _ = self.source.pigments
            table = fit_table(palette, colors, torch.full([len(colors)], 1 / len(colors)), mixing)
            column = torch.cat(list(stroked), 1)[None].cpu()  # the renderer takes one picture, on the CPU
            finished = F.avg_pool2d(finish(column, table, self.source.surface, *column.shape[2:]), ZOOM)
        painted = torch.cat(finished.chunk(count, 2)).to(drawing.device)
        return self._copying(batch, drawing, fields, wanted, manner), painted


def _moments(features: Tensor) -> Tensor:
    return torch.cat([features.float().mean((0, 2, 3)), features.float().square().mean((0, 2, 3)).add(1e-4).sqrt()])
