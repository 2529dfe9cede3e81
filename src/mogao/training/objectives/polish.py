"""The shipped StyMam's second stage, and `mogao learn`: bring one collection's finished pictures nearer to its own."""

from pathlib import Path

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.color.palette import sample_colors
from mogao.errors import MogaoError
from mogao.evaluation.networks import load_vgg
from mogao.models.network import Network
from mogao.render.layers import Materials
from mogao.render.renderer import Renderer
from mogao.render.tones import SAMPLE_SIDE
from mogao.styles.catalog import BUILT_IN
from mogao.styles.encoded import WeightedPalette
from mogao.styles.spec import built_in_spec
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
        if settings.collection not in settings.style_params:
            raise MogaoError(f"objective.collection must be one of {', '.join(settings.style_params)}")
        name = settings.pigments or settings.collection
        self.spec = built_in_spec(name) if name in BUILT_IN else load_style(Path(name))
        self.vgg, self.loss_network = load_vgg("vgg16", networks), "vgg16"
        self.critic = Discriminator(list(TAPS.values()), [48])

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        for name, parameter in network.named_parameters():
            parameter.requires_grad_(self.settings.trunk or name.startswith("adapters."))
        losses, painted = self._painted(network, batch, generator)
        made, real = self.views(painted), self.views(batch.style)
        losses["adversarial"] = self.settings.adversarial * self.critic.generator_loss(made)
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
        photos = batch.content
        drawing, wanted, style_params = self._sketched(network, batch, [self.settings.collection] * len(photos))
        noise = torch.randn(drawing.ink.shape, generator=generator).to(photos.device)
        with torch.autocast("cpu", enabled=False):
            palette, pixels = WeightedPalette.of(self.spec, network.reads_texture), 255 * photos.cpu().movedim(1, 3)
            tables = torch.stack([palette.table(sample_colors(each, SAMPLE_SIDE)) for each in pixels]).to(photos.device)
        materials = Materials(tables, tables.new_tensor([self.spec.surface] * len(photos)))
        painted = Renderer()(Renderer.layers(drawing, photos, noise, materials))
        return self._target_losses(batch, drawing, wanted, style_params), F.avg_pool2d(painted, ZOOM)


def _moments(features: Tensor) -> Tensor:
    return torch.cat([features.float().mean((0, 2, 3)), features.float().square().mean((0, 2, 3)).add(1e-4).sqrt()])
