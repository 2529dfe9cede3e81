"""What the renderer works with: a style's materials, and the layers that it finishes at any size."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self, SupportsFloat

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import luma
from mogao.render.wall import IDENTITY, Similarity

PLAIN_WEAR = 0.15
"""Up to this much wear there is only the mottle, as on canvas or paper."""
_LIME = (0.91, 0.85, 0.72)  # the plaster under a finished picture, which has none of its own


class Surface(NamedTuple):
    """The colours of the line and of bare plaster, then amounts from 0 to 1."""

    ink_red: float
    ink_green: float
    ink_blue: float
    plaster_red: float
    plaster_green: float
    plaster_blue: float
    mottle: float
    wear: float

    @classmethod
    def of(cls, ink: Iterable[SupportsFloat], plaster: Iterable[SupportsFloat], mottle: float, wear: float) -> Self:
        return cls._make(map(float, (*ink, *plaster, mottle, wear)))


class Modeling(NamedTuple):
    """How a period's painters make a form look round. Each is from 0 to 1."""

    bands: float = 0.0
    """Dark bands of shading inside each contour."""
    blush: float = 0.0
    """A light, rosy wash on flesh."""


class Materials(NamedTuple):
    """What a style gives the renderer for each photo of a batch."""

    table: Tensor
    """[batch, *GRID, 4], from `pigments.fit_table`."""
    surface: Tensor
    """[batch, 8], a `Surface` in each row."""
    stroke_texture: Tensor | None = None
    """For each photo, a tile from `stroke_texture.make_stroke_texture`."""
    modeling: Modeling = Modeling()
    blank: bool = False
    """There is one pigment, so only the line shows."""


class Ground(NamedTuple):
    """A plain ground, or halos, behind the subject. It takes no pigment from the table."""

    planes: Tensor
    """[batch, 4, h, w]: its finished colours, and ink."""
    cover: Tensor
    """[batch, 1, h, w]: the signed distance in pixels from its border, which is above 0 where it shows."""


def in_gray(planes: Tensor, gray: float) -> Tensor:
    """The same ink, over one even grey."""
    return F.pad(planes[:, 3:], (0, 0, 0, 0, 3, 0), value=gray).contiguous(memory_format=torch.channels_last)


class RenderLayers(NamedTuple):
    """All that the finish needs. None of it depends on the output's size, or on a control outside `for_layers`."""

    planes: Tensor
    """[batch, 4, h, w]: colour and ink, with the fine lines and strokes laid."""
    plain: Tensor
    """The same in the photo's own colours. Unless the network gave a finished picture, this is `planes` itself."""
    table: Tensor
    surface: Tensor
    placement: Similarity = IDENTITY
    classes: Tensor | None = None
    """[batch, len(CLASSES), about h / 8, about w / 8]: how likely each place is to show each kind of thing."""
    ground: Ground | None = None
    seed: int = 0

    def of_ground(self) -> "RenderLayers":
        """The ground alone, as layers to be finished on the same wall."""
        assert self.ground is not None
        return self.with_finished(self.ground.planes)._replace(classes=None)

    def with_finished(self, planes: Tensor) -> "RenderLayers":
        """The same wall, with no ground, under planes whose colours take no pigment from the table."""
        table = F.pad(torch.zeros_like(self.table[..., :3]), (0, 1), value=1)
        return self._replace(planes=planes, plain=planes, table=table, ground=None)

    def worn(self, wear: float | None, seed: int | None = None) -> "RenderLayers":
        """On the wall of this seed, with this much wear in place of the style's own.

        The mottle follows: none at 0, the style's from PLAIN_WEAR to the style's own wear, and all of it at 1.
        """
        surface = self.surface
        if wear is not None:
            ink, plaster, mottle, own = surface.split([3, 3, 1, 1], 1)
            own = torch.where(own > 0, own, PLAIN_WEAR * mottle.sign())
            given = torch.full_like(own, wear)
            less, more = given / own.clamp(1e-6, PLAIN_WEAR), (given - own) / (1 - own).clamp(min=1e-6)
            mottle = mottle * torch.where(given < own, less.clamp(max=1), 1) + (1 - mottle) * more.clamp(min=0)
            plaster = torch.where(plaster.sum(1, keepdim=True) > 0, plaster, plaster.new_tensor(_LIME))
            surface = torch.cat([ink, plaster, mottle, given], 1)
        return self._replace(surface=surface, seed=self.seed if seed is None else seed)

    def colored(self, share: float) -> "RenderLayers":
        """With this share of the style's colour. The brushwork, the line and the wall stay."""
        if share == 1:
            return self
        colors = self.surface[:, :6].reshape(-1, 3)
        surface = torch.cat([luma(colors).lerp(colors, share).view(-1, 6), self.surface[:, 6:]], 1)
        planes = self.planes if self.plain is self.planes else self.plain.lerp(self.planes, share)
        return self._replace(
            planes=planes, table=self.table * self.table.new_tensor([*[share] * 3, 1]), surface=surface
        )

    def mixed(
        self, other: "RenderLayers", mix_planes: Callable[[Tensor, Tensor], Tensor], share: float
    ) -> "RenderLayers":
        """These layers with `other`'s planes mixed in by a function, and this share of its materials."""
        planes = plain = mix_planes(self.planes, other.planes)
        if self.plain is not self.planes or other.plain is not other.planes:
            plain = mix_planes(self.plain, other.plain)
        table, surface = self.table.lerp(other.table, share), self.surface.lerp(other.surface, share)
        classes = other.classes if self.classes is None else self.classes
        if self.classes is not None and other.classes is not None:  # Flakes must not flicker beside a face in a video.
            classes = self.classes.maximum(share * other.classes)
        return self._replace(planes=planes, plain=plain, table=table, surface=surface, classes=classes)
