"""Learning the lines and flat pigments that `targets/shapes.py` makes from the teachers' labels."""

from pathlib import Path
from typing import ClassVar

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.color.filters import luma
from mogao.errors import MogaoError
from mogao.models.network import CELL, Drawing, Network, line_width
from mogao.render.contours import line_logits
from mogao.render.outlining import outlined
from mogao.training.cache import UnreadablePicture
from mogao.training.losses import total_variation
from mogao.training.objectives.base import Batch, Objective, ObjectiveSettings, Outcome, inked
from mogao.training.targets.labels import Labels, MissingLabels
from mogao.training.targets.shapes import Shapes, make_shapes

_LINE = 0.5
_ZOOMS = (1, 0.75, 1.25, 1, 1.5)
"""Each step shows its crops at the next of these sizes."""


class ContourSettings(ObjectiveSettings):
    """`labels` is the folder that `mogao label` wrote. The rest are the losses' weights."""

    labels: str
    color: NonNegativeFloat = 6
    accents: NonNegativeFloat = 30
    """A squared error, which favours small marks such as eyes and letters."""
    edges: NonNegativeFloat = 6
    line: NonNegativeFloat = 4
    missed_line: NonNegativeFloat = 1.5
    """How much worse a missing line is than a stray one."""
    width: NonNegativeFloat = 0.3
    classes: NonNegativeFloat = 0.2
    faces: NonNegativeFloat = 3
    """How much more an error counts on a face."""


class ContourObjective(Objective):
    Settings: ClassVar[type[ObjectiveSettings]] = ContourSettings

    def __init__(self, settings: ContourSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        self.settings = settings

    def check(self, network: Network, content_crop: int, style_crop: int, styles: int) -> None:
        if not getattr(network.config, "contours", False):
            raise MogaoError("the contours objective needs network.contours")
        if not Path(self.settings.labels).is_dir():
            raise MogaoError(f"objective.labels must be a folder that mogao label wrote, not {self.settings.labels}")

    def prepare(self, picture: Tensor, path: Path) -> Tensor:  # type: ignore[override]
        try:
            wanted = make_shapes(picture[None], Labels(path, self.settings.labels))
        except MissingLabels as error:
            raise UnreadablePicture(str(error)) from error
        return (torch.cat(wanted, 1)[0] * 255).round().clamp(0, 255).byte()

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        with torch.autocast(batch.content.device.type, enabled=False):
            photo, wanted = _varied(batch, _ZOOMS[step % len(_ZOOMS)], network.stride, generator)
        drawing, weights = _drawn(network, photo, batch, generator), self.settings
        assert drawing.line_width is not None and drawing.classes is not None
        with torch.autocast(photo.device.type, enabled=False):
            counts = 1 + weights.faces * wanted.attention
            # The pigments lift the shadows, so an error there shows more.
            error = (drawing.color.contiguous() - wanted.color) * (counts.sqrt() / (0.5 + luma(wanted.color)))
            missed = photo.new_tensor(weights.missed_line)
            line = F.binary_cross_entropy_with_logits(line_logits(drawing.ink), wanted.ridge, counts, pos_weight=missed)
            near, weight = (F.avg_pool2d(x, CELL) for x in (wanted.ridge, wanted.weight))
            width = ((drawing.line_width - line_width(weight, _LINE)).square() * near).sum() / (near.sum() + 1)
            classes = (255 * F.interpolate(wanted.classes, drawing.classes.shape[2:], mode="nearest-exact")).round()
            return Outcome(
                {
                    "color": weights.color * error.abs().mean() + weights.accents * error.square().mean(),
                    "edges": weights.edges * total_variation(error),
                    "line": weights.line * line,
                    "width": weights.width * width,
                    "classes": weights.classes * F.cross_entropy(drawing.classes.float(), classes[:, 0].long()),
                }
            )

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        drawing, wanted = _drawn(network, batch.content, batch, torch.Generator()), Shapes.of(batch.content_extra)
        return [
            batch.content,
            inked(Drawing(outlined(drawing, batch.content))),
            wanted.color * (1 - wanted.ridge.square()),
        ]


def _drawn(network: Network, photo: Tensor, batch: Batch, generator: torch.Generator) -> Drawing:
    """The targets do not depend on the style, so the network is shown the first one only."""
    encoding = network.encode(batch.style[:1], photo.new_tensor([[_LINE, 1, 0]]))
    encoding = {key: x.expand(len(photo), *x.shape[1:]) for key, x in encoding.items()}
    return network(photo, encoding, torch.randn(photo[:, :1].shape, generator=generator).to(photo))


def _varied(batch: Batch, zoom: float, stride: int, generator: torch.Generator) -> tuple[Tensor, Shapes]:
    """The crops at another size, and in other light. An enlarged crop is cut back to its size."""
    side = batch.content.shape[2]
    seen, shown = round(side / max(zoom, 1)), max(round(side * min(zoom, 1) / stride), 1) * stride
    planes = torch.cat([batch.content, batch.content_extra], 1)[..., :seen, :seen].contiguous()
    if zoom != 1:
        smooth = F.interpolate(planes[:, :-1], shown, mode="bicubic", antialias=True).clamp(0, 1)
        planes = torch.cat([smooth, F.interpolate(planes[:, -1:], shown, mode="nearest-exact")], 1)
    photo, wanted = planes[:, :3], Shapes.of(planes[:, 3:])
    chroma, gamma, tint = torch.randn(len(photo), 5, 1, 1, generator=generator).to(photo).split([1, 1, 3], 1)

    def relit(rgb: Tensor) -> Tensor:
        colored = luma(rgb).lerp(rgb, (1 + 0.25 * chroma) * (chroma > -1.7)).clamp(1e-3, 1)  # a few are grey
        return (colored ** (0.2 * gamma).exp() * (0.04 * tint).exp()).clamp(max=1)

    photo = relit(photo).contiguous(memory_format=torch.channels_last)
    return photo, wanted._replace(color=relit(wanted.color))
