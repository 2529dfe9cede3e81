"""A short last stage, which copies the `brushwork` run's drawings with the `mural` run's lines and skies.

The critic leaves specks in a sky and scribbles in foliage. And a built-in style has no picture to take marks from, so
it looks best with clean contours, and only a little of the real murals' handling.
"""

import copy
from pathlib import Path
from typing import Annotated, ClassVar

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from mogao.color.filters import luma
from mogao.errors import MogaoError
from mogao.models.network import STROKE_CHANNELS, Network
from mogao.models.weights import load_weights, weights_path
from mogao.storage import file_hash
from mogao.styles.spec import STYLE_SIDE, pixel_spec
from mogao.training.losses import total_variation
from mogao.training.objectives import regularizers
from mogao.training.objectives.base import Batch, Objective, ObjectiveSettings, Outcome
from mogao.training.objectives.brushwork import maps
from mogao.training.objectives.pairs import as_bytes, as_pixels, built_in_murals

Drawn = tuple[Tensor, Tensor]
"""A drawing's planes, and its `maps`."""
Share = Annotated[float, Field(ge=0, le=1)]
_GRAIN = 0.014  # the boldest that a mark in a sky may be


class TidySettings(ObjectiveSettings):
    """`plain` is the `mural` run. The triples are how much is kept of the learnt shapes, ink, and marks in a sky."""

    plain: str
    picture: tuple[Share, Share, Share] = (1, 0.8, 1)
    built_in: tuple[Share, Share, Share] = (0.3, 0.1, 0)


class TidyObjective(Objective):
    Settings: ClassVar[type[ObjectiveSettings]] = TidySettings

    def __init__(self, settings: TidySettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        try:
            self.settings, self.plain = settings, load_weights(weights_path(settings.plain))
        except MogaoError as error:
            raise MogaoError(f"objective.plain must be a run of the mural recipe: {error}") from None
        self.loss_network = f"plain {file_hash(weights_path(settings.plain))[:12]}"  # so a resumed run has the same
        self.learnt: Network | None = None

    def begin(self, network: Network) -> None:
        self.learnt = copy.deepcopy(network).requires_grad_(False)

    def check(self, network: Network, content_crop: int, style_crop: int, styles: int) -> None:
        if self.learnt is None or not (network.takes_stroke_texture and self.plain.takes_stroke_texture):
            raise MogaoError("the tidy objective needs a brushwork run as --start, and a mural run as objective.plain")
        if all(map(torch.equal, self.learnt.parameters(), self.plain.parameters())):
            raise MogaoError("--start and objective.plain are the same weights; start from the brushwork run")
        if styles < 2 or content_crop % self.plain.stride:
            raise MogaoError(f"the tidy objective needs 2 styles a process, and crops in steps of {self.plain.stride}")

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        batch = _with_rare_cases(batch, step)
        (drawing, fields), (wanted, wanted_fields) = self._drawn(network, batch, step, generator)
        with torch.autocast(drawing.device.type, enabled=False):
            shows = 1 + regularizers.enlarged(regularizers.calm(batch.content)) * (
                16 - 15 * regularizers.inside(drawing, 4)
            )
        error, inks = shows * (drawing[:, :3] - wanted[:, :3]), (drawing[:, 3:], wanted[:, 3:])
        return Outcome(
            {
                "shapes": 10 * error.abs().mean() + 5 * total_variation(error) + 50 * error.square().mean(),
                "ink": 2.5 * F.binary_cross_entropy_with_logits(8 * inks[0], (8 * inks[1]).sigmoid()),
                "fields": F.l1_loss(fields, wanted_fields),
            }
        )

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        both = self._drawn(network, batch, 0, torch.Generator().manual_seed(0))
        return [batch.content, *(x[:, :3] * (-16 * x[:, 3:]).sigmoid() for x, _ in both)]

    def _drawn(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> tuple[Drawn, Drawn]:
        """What the network draws, and what it should. A built-in style takes the place of the batch's first."""
        photo, built_in = batch.content, built_in_murals()
        with torch.autocast("cpu", enabled=False):
            pixels = [as_pixels(as_bytes(style.cpu())) for style in batch.style[1:]]
            sources = [built_in[step % len(built_in)], *map(pixel_spec, pixels)]
        shown = torch.cat([F.interpolate(source.network_input()[0], STYLE_SIDE) for source in sources]).to(photo)
        style_params = torch.tensor([source.params for source in sources]).to(photo)
        noise = torch.randn(photo[:, :1].shape, generator=generator).to(photo)
        kept = photo.new_tensor([self.settings.built_in, *[self.settings.picture] * len(pixels)])
        colorful = (12 * shown.diff(dim=1).abs().amax((1, 2, 3))).clamp(max=1)
        kept = torch.cat([kept, colorful[:, None]], 1)

        def drawn(by: Network | None, style: Tensor) -> Drawn:
            assert by is not None
            encoding = batch.paired_encoding(by.encode(style, style_params))
            drawing = by(photo, encoding, noise)
            return drawing.planes, maps(drawing)

        with torch.no_grad():
            learnt, plain = drawn(self.learnt, shown), drawn(self.plain, F.avg_pool2d(shown, 4))
            with torch.autocast(photo.device.type, enabled=False):
                wanted = tidied(photo, learnt, plain, batch.paired(kept))
        return drawn(network, shown), wanted


def _with_rare_cases(batch: Batch, step: int) -> Batch:
    """A photo with nothing in it but a gradient, and a style with no colour."""
    content, style, place = batch.content.clone(), batch.style.clone(), step // 2 % len(batch.content)
    if step % 2:
        ends = F.adaptive_avg_pool2d(content[place, None], (1 + step // 2 % 5 // 2, 1))
        content[place] = F.interpolate(ends, content.shape[2:], mode="bilinear", align_corners=True)[0]
    if step % 5 == 0:
        style[-1:] = luma(style[-1:])
    return batch._replace(content=content, style=style)


def tidied(photo: Tensor, learnt: Drawn, plain: Drawn, kept: Tensor) -> Drawn:
    """`kept` is [batch, 4]: a triple of the settings, and the share of the marks' own colour."""
    (new, fields), (old, old_fields), (shapes, ink, sky, color) = learnt, plain, kept[..., None, None].split(1, 1)
    change, face = new[:, :3] - old[:, :3], regularizers.enlarged(regularizers.face(photo))
    change = luma(change).lerp(change, color)
    wash = regularizers.wash(change)
    faint = torch.lerp(change - wash, _GRAIN * ((change - wash) / _GRAIN).tanh(), 0.8) * regularizers.inside(photo, 3)
    change = change.lerp(sky * (wash + faint), regularizers.enlarged(regularizers.calm(photo)))
    # The learnt faces are the truer ones. A fine line stays only where the draft would have one too.
    drawing = [old[:, :3] + shapes.maximum(0.7 * face) * change, old[:, 3:].lerp(new[:, 3:], ink.maximum(0.45 * face))]
    lines = old_fields[:, STROKE_CHANNELS:].lerp(
        fields[:, STROKE_CHANNELS:].minimum(old_fields[:, STROKE_CHANNELS:] + 0.08), ink
    )
    return torch.cat(drawing, 1), torch.cat([fields[:, :STROKE_CHANNELS], lines], 1)
