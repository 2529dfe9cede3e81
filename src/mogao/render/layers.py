"""What the renderer works with: a style's materials, and the layers that it finishes at any size."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self, SupportsFloat

import torch
from torch import Tensor

from mogao.color.filters import luma
from mogao.render.wall import IDENTITY, Similarity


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


class Materials(NamedTuple):
    """What a style gives the renderer for each photo of a batch."""

    table: Tensor
    """[batch, *GRID, 4], from `pigments.fit_table`."""
    surface: Tensor
    """[batch, 8], a `Surface` in each row."""
    stroke_texture: Tensor | None = None
    """For each photo, a tile from `stroke_texture.make_stroke_texture`."""


class RenderLayers(NamedTuple):
    """All that the finish needs. None of it depends on the output's size, or on any control but the brush."""

    planes: Tensor
    """[batch, 4, h, w]: colour and ink, with the fine lines and strokes laid."""
    plain: Tensor
    """The same in the photo's own colours. Unless the network gave a finished picture, this is `planes` itself."""
    table: Tensor
    surface: Tensor
    placement: Similarity = IDENTITY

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
        return RenderLayers(planes, plain, table, surface, self.placement)
