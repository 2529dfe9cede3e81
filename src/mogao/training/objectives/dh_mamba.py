"""Dh-Mamba's objective (Eq 15)."""

import warnings
from pathlib import Path
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from mogao.errors import MogaoError
from mogao.evaluation.networks import VGG, load_vgg
from mogao.evaluation.pretrained import NetworkUnavailable
from mogao.layers.hsv_modulator import orthogonality
from mogao.models.dh_mamba import DhMamba
from mogao.models.network import Network
from mogao.training.losses import gram_distance, haar_details, stray_response, total_variation
from mogao.training.objectives.base import Batch, Objective, ObjectiveSettings, Outcome

CONTENT_LAYER = "relu4_1"


class PaperSettings(ObjectiveSettings):
    """The λ of Eq 15, η of Eq 14 (`balance`), and the weight of §4.5.3's physical-mapping loss."""

    loss_network: Literal["vgg19", "vgg16"] = "vgg19"
    style_layers: tuple[str, ...] = Field(default=("relu1_2", "relu2_2", "relu3_3"), min_length=1)
    content: NonNegativeFloat = 1
    style: NonNegativeFloat = 2
    wavelet: NonNegativeFloat = 1e4
    ortho: NonNegativeFloat = 1
    balance: NonNegativeFloat = 1
    tv: NonNegativeFloat = 1
    mapping: NonNegativeFloat = 1


class PaperObjective(Objective):
    Settings = PaperSettings

    def __init__(self, settings: PaperSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        self.settings = settings
        self.vgg = load_loss_network(settings.loss_network, networks)
        self.loss_network = self.vgg.name

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        if network.config.output != "picture":
            raise MogaoError("the dh-mamba objective trains a finished picture, so network.output must be picture")
        weights, encoding = self.settings, network.encode(batch.style)
        painted = batch.painted(network, encoding)
        *textures, made = self.vgg(painted, (*weights.style_layers, CONTENT_LAYER))
        with torch.no_grad():
            (content,), style = self.vgg(batch.content, [CONTENT_LAYER]), self.vgg(batch.style, weights.style_layers)
        losses = {
            "content": weights.content * F.mse_loss(made.float(), content.float()),  # Eq 16
            "style": weights.style * gram_distance(textures, style),  # Eq 17
            "wavelet": weights.wavelet * gram_distance(haar_details(painted), haar_details(batch.style)),  # Eq 18
            "tv": weights.tv * total_variation(painted),
        }
        if gates := [tensor.float() for key, tensor in encoding.items() if key.endswith(".gates")]:
            losses["ortho"] = weights.ortho * torch.stack([orthogonality(g, weights.balance) for g in gates]).mean()
            if weights.mapping and isinstance(network, DhMamba):
                losses["mapping"] = weights.mapping * _mapping(network, batch, branch=step % 3)
        return Outcome(losses)

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        return [batch.content, batch.paired(batch.style), batch.painted(network, network.encode(batch.style))]


def load_loss_network(name: str, folder: Path | None) -> VGG:
    try:
        return load_vgg(name, folder)
    except NetworkUnavailable as error:
        if name == "vgg16":
            raise
        substitute = load_vgg("vgg16", folder)
        warnings.warn(f"using vgg16 in place of {name} for the losses: {error}", stacklevel=2)
        return substitute


def _mapping(network: DhMamba, batch: Batch, branch: int) -> Tensor:
    """It paints twice more, so each step takes one branch, on a corner a quarter as wide."""

    def corner(x: Tensor) -> Tensor:
        side = max(x.shape[2] // 4 // network.stride, 1) * network.stride
        return x[..., :side, :side]

    small = Batch(*map(corner, batch))
    only = (float(branch == 0), float(branch == 1), float(branch == 2))
    without, with_branch = (small.painted(network, network.encode(small.style, None, on)) for on in ((0, 0, 0), only))
    return stray_response(without, with_branch, branch)
