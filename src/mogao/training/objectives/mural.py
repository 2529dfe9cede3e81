"""The shipped weights' first objective: copying the draft."""

from pathlib import Path
from typing import ClassVar

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.color.filters import luma
from mogao.errors import MogaoError
from mogao.models.network import Drawing, Network, StyleParams
from mogao.training.losses import total_variation
from mogao.training.objectives.base import Batch, Losses, Objective, ObjectiveSettings, Outcome, inked
from mogao.training.targets import draft
from mogao.training.targets.stroke_map import fine_lines, stroke_map


class MuralSettings(ObjectiveSettings):
    """The losses' weights. `missed_ink` is how much worse a missing line is than a stray one, and `accents` adds a
    squared error, which favours small dark marks such as eyes. `fields` weighs the stroke map and the fine lines.
    Without `fine_lines`, the network is taught to ask for none."""

    fine_lines: bool = False
    missed_ink: NonNegativeFloat = 1.5
    accents: NonNegativeFloat = 0
    shapes: NonNegativeFloat = 10
    edges: NonNegativeFloat = 10
    ink: NonNegativeFloat = 1
    fields: NonNegativeFloat = 0.5


class MuralObjective(Objective):
    Settings: ClassVar[type[ObjectiveSettings]] = MuralSettings

    def __init__(self, settings: MuralSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        self.settings = settings

    @staticmethod
    def prepare(picture: Tensor, path: Path) -> Tensor:
        return (draft.planes(picture[None])[0] * 255).round().clamp(0, 255).byte()

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        style_params = torch.rand(len(batch.style), len(StyleParams._fields), generator=generator).to(batch.style)
        style_params[:, 2] = (1.6 * style_params[:, 2] - 0.6).clamp(min=0)  # most styles show no strokes
        return Outcome(self._target_losses(batch, *_drawn(network, batch, style_params), batch.paired(style_params)))

    def _target_losses(self, batch: Batch, drawing: Drawing, wanted: Tensor, style_params: Tensor) -> Losses:
        # The palette lifts the shadows, so an error there shows more.
        error = (drawing.color - wanted[:, :3]) / (0.5 + luma(wanted))
        weights, missed = self.settings, wanted.new_tensor(self.settings.missed_ink)
        losses = {
            "shapes": weights.shapes * error.abs().mean() + weights.accents * error.square().mean(),
            "edges": weights.edges * total_variation(error),
            "ink": weights.ink * F.binary_cross_entropy_with_logits(8 * drawing.ink, wanted[:, 3:], pos_weight=missed),
        }
        if drawing.stroke_map is None:
            return losses
        with torch.autocast(wanted.device.type, enabled=False):
            flat = batch.content_extra[:, :3]
            losses["fields"] = weights.fields * F.l1_loss(drawing.stroke_map, stroke_map(batch.content, flat))
            if drawing.fine_lines is not None:
                line = (4 * style_params[:, :1, None, None] - 0.9).clamp(0, weights.fine_lines)
                lines = line * fine_lines(flat, wanted[:, 3:])
                losses["fine_lines"] = 2 * weights.fields * F.l1_loss(drawing.fine_lines, lines)
        return losses

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        style_params = batch.style.new_tensor([0.5, 1, 0]).expand(len(batch.style), -1)
        drawing, wanted = _drawn(network, batch, style_params)
        return [batch.content, inked(drawing), wanted[:, :3] * (1 - wanted[:, 3:])]


def _drawn(network: Network, batch: Batch, style_params: Tensor) -> tuple[Drawing, Tensor]:
    """The network's drawing, and the draft with the same style parameters."""
    if network.config.output != "layers":
        raise MogaoError("the mural objective trains a drawing, so network.output must be layers")
    with torch.autocast(style_params.device.type, enabled=False):
        noise, wanted = draft.in_style(batch.content, batch.content_extra, batch.paired(style_params))
    encoding = batch.paired_encoding(network.encode(batch.style, style_params))
    return network(batch.content, encoding, noise), wanted
