"""A short last stage, which copies the `brushwork` run's drawings with the `mural` run's lines and skies.

The critic leaves specks in a sky and scribbles in foliage. And a built-in style has no picture to take marks from, so
it looks best with clean contours, and only a little of the real murals' handling.
"""

from pathlib import Path
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import luma
from mogao.errors import MogaoError
from mogao.models.catalog import weights_path
from mogao.models.network import Drawing, Network
from mogao.models.weights import load_weights
from mogao.settings import Share
from mogao.storage import file_hash
from mogao.styles.spec import STYLE_SIDE, pixel_spec
from mogao.training.losses import total_variation
from mogao.training.objectives import regularizers
from mogao.training.objectives.base import Batch, Objective, ObjectiveSettings, Outcome, inked
from mogao.training.objectives.brushwork import maps_distance
from mogao.training.objectives.pairs import as_bytes, built_in_murals, channels_last

_GRAIN = 0.014  # the boldest that a mark in a sky may be


class DistillSettings(ObjectiveSettings):
    """`plain` is the `mural` run. The triples are how much is kept of the learnt shapes, ink, and marks in a sky."""

    plain: str
    picture: tuple[Share, Share, Share] = (1, 0.8, 1)
    built_in: tuple[Share, Share, Share] = (0.3, 0.1, 0)


class DistillObjective(Objective):
    Settings: ClassVar[type[ObjectiveSettings]] = DistillSettings

    def __init__(self, settings: DistillSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        try:
            self.settings, self.plain = settings, load_weights(weights_path(settings.plain))
        except MogaoError as error:
            raise MogaoError(f"objective.plain must be a run of the mural recipe: {error}") from None
        self.loss_network = f"plain {file_hash(weights_path(settings.plain))[:12]}"  # so a resumed run has the same

    def check(self, network: Network, content_crop: int, style_crop: int, styles: int) -> None:
        if self.initial is None or not (network.takes_stroke_texture and self.plain.takes_stroke_texture):
            raise MogaoError("the tidy objective needs a brushwork run as --start, and a mural run as objective.plain")
        if all(map(torch.equal, self.initial.parameters(), self.plain.parameters())):
            raise MogaoError("--start and objective.plain are the same weights; start from the brushwork run")
        if styles < 2 or content_crop % self.plain.stride:
            raise MogaoError(f"the tidy objective needs 2 styles a process, and crops in steps of {self.plain.stride}")

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        batch = _with_rare_cases(batch, step)
        drawing, wanted, calm = self._drawn(network, batch, step, generator)
        weight = 1 + calm * (16 - 15 * regularizers.inside(calm, 4))
        error = weight * (drawing.color - wanted.color)
        return Outcome(
            {
                "shapes": 10 * error.abs().mean() + 5 * total_variation(error) + 50 * error.square().mean(),
                "ink": 2.5 * F.binary_cross_entropy_with_logits(8 * drawing.ink, (8 * wanted.ink).sigmoid()),
                "fields": maps_distance(drawing, wanted).mean(),
            }
        )

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        drawing, wanted, _ = self._drawn(network, batch, 0, torch.Generator().manual_seed(0))
        return [batch.content, inked(drawing), inked(wanted)]

    def _drawn(
        self, network: Network, batch: Batch, step: int, generator: torch.Generator
    ) -> tuple[Drawing, Drawing, Tensor]:
        """What the network draws, what it should, and where the photo is calm. The first style is a built-in one."""
        photo, built_in = batch.content, built_in_murals()
        with torch.autocast("cpu", enabled=False):
            pixels = [channels_last(as_bytes(style.cpu())) for style in batch.style[1:]]
            specs = [built_in[step % len(built_in)], *map(pixel_spec, pixels)]
        shown = torch.cat([F.interpolate(spec.network_input()[0], STYLE_SIDE) for spec in specs]).to(photo)
        style_params = torch.tensor([spec.params for spec in specs]).to(photo)
        noise = torch.randn(photo[:, :1].shape, generator=generator).to(photo)
        kept = photo.new_tensor([self.settings.built_in, *[self.settings.picture] * len(pixels)])
        colorful = (12 * shown.diff(dim=1).abs().amax((1, 2, 3))).clamp(max=1)
        kept = torch.cat([kept, colorful[:, None]], 1)

        def drawn(by: Network | None, style: Tensor) -> Drawing:
            assert by is not None
            return by(photo, batch.paired_encoding(by.encode(style, style_params)), noise)

        with torch.no_grad():
            learnt, plain = drawn(self.initial, shown), drawn(self.plain, F.avg_pool2d(shown, 4))
            with torch.autocast(photo.device.type, enabled=False):
                calm = regularizers.enlarged(regularizers.calm(photo))
                wanted = distillation_target(photo, calm, learnt, plain, batch.paired(kept))
        return drawn(network, shown), wanted, calm


def _with_rare_cases(batch: Batch, step: int) -> Batch:
    """A photo with nothing in it but a gradient, and a style with no colour."""
    content, style, place = batch.content.clone(), batch.style.clone(), step // 2 % len(batch.content)
    if step % 2:
        ends = F.adaptive_avg_pool2d(content[place, None], (1 + step // 2 % 5 // 2, 1))
        content[place] = F.interpolate(ends, content.shape[2:], mode="bilinear", align_corners=True)[0]
    if step % 5 == 0:
        style[-1:] = luma(style[-1:])
    return batch._replace(content=content, style=style)


def distillation_target(photo: Tensor, calm: Tensor, learnt: Drawing, plain: Drawing, kept: Tensor) -> Drawing:
    """`kept` is [batch, 4]: a triple of the settings, and the share of the marks' own colour."""
    shapes, ink, sky, color = kept[..., None, None].split(1, 1)
    change, face = learnt.color - plain.color, regularizers.enlarged(regularizers.face(photo))
    change = luma(change).lerp(change, color)
    wash = regularizers.wash(change)
    faint = torch.lerp(change - wash, _GRAIN * ((change - wash) / _GRAIN).tanh(), 0.8) * regularizers.inside(photo, 3)
    change = change.lerp(sky * (wash + faint), calm)
    # The learnt faces are the truer ones. A fine line stays only where the draft would have one too.
    planes = [plain.color + shapes.maximum(0.7 * face) * change, plain.ink.lerp(learnt.ink, ink.maximum(0.45 * face))]
    assert plain.fine_lines is not None and learnt.fine_lines is not None
    lines = plain.fine_lines.lerp(learnt.fine_lines.minimum(plain.fine_lines + 0.08), ink)
    return Drawing(torch.cat(planes, 1), learnt.stroke_map, lines)
