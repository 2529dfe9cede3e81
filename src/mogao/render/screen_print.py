"""A painting in exactly the inks of `Settings.palette`."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao import units
from mogao.color.filters import LUMA
from mogao.render import parts
from mogao.render.contours import CONTOURS
from mogao.render.finish import Shape
from mogao.render.inks import share_inks
from mogao.render.layers import RenderLayers
from mogao.render.renderer import Renderer
from mogao.render.separation import BOLD, ROUNDING, nearest, separate
from mogao.settings import Settings

MOST_MIXED = 0.06
"""The share of the pixels that may lie between two inks, to smooth an edge. A small, busy print has harder edges."""
_SLOPE = 0.7 / ROUNDING  # of the difference between two fields, across their border
_PROBE = 0.4  # in pixels of the drawing
_BAND = 2**21  # Fields are enlarged this many values at a time.


class ScreenPrint:
    """The inks are shared out once, at the drawing's size. A call then gives any rows, at any size.

    `inks` is [count, 3], from the darkest, which draws the line, to the lightest. `fields` is a `Separation`'s.
    """

    def __init__(self, layers: RenderLayers, settings: Settings) -> None:
        assert settings.palette is not None
        colors = sorted(map(units.rgb, settings.palette), key=lambda rgb: sum(map(float.__mul__, rgb, LUMA)))
        self.inks, self.line, self._settings = torch.tensor(colors), parts.line_field(layers), settings
        choose = partial(share_inks, self.inks, *(parts.class_map(layers, name) for name in ("skin", "hair")))
        self.separations = separate(layers, settings, choose, partial(nearest, self.inks), BOLD)
        self.fields = torch.stack([one.fields for one in self.separations]).sum(0)
        planes = torch.cat([self._mixed(self.fields.pow(4)), self.line], 1)
        self._layers = parts.in_colors(layers, planes, self.inks[0], self.inks[-1])
        first, second = self.fields.topk(2, 1).values.split(1, 1)
        from_border = ((first - second) / _SLOPE).minimum(self.line.abs() / CONTOURS.slope)
        # Their length for each pixel, from the area of a narrow band along them.
        self._borders = (from_border < _PROBE / 2).float().mean() / _PROBE

    def __call__(
        self,
        size: Shape,
        rows: range | None = None,
        rendered: Shape | None = None,
        resize: Callable[[Tensor], Tensor] = lambda rgb: rgb,
    ) -> Tensor:
        """[1, 3, rows, width] from 0 to 1. A `size` below the drawing's needs the wall `rendered` larger, and resized.

        The wall is what the finish adds to a softer copy of the print.
        """
        if rows is None and torch.compiler.is_compiling():
            flat = self._flat(size, None)
        else:
            every, step = rows or range(size[0]), max(_BAND // size[1] // len(self.inks), 1)
            flat = torch.cat([self._flat(size, every[i : i + step]) for i in range(0, len(every), step)], 2)
        if self._settings.wear == 0:
            return flat
        walls = (Renderer(Settings(wear=wear, seed=self._settings.seed)) for wear in (self._settings.wear, 0))
        worn, clean = (render(self._layers, rendered or size, rows, resize=resize) for render in walls)
        return (flat + worn - clean).clamp(0, 1)

    def line_coverage(self, size: Shape, rows: range | None) -> Tensor:
        """[1, 1, rows, width]: how much of each pixel the line covers."""
        return (0.5 + _enlarged(self.line, size, rows) * (self._steepness(size) / CONTOURS.slope)).clamp(0, 1)

    def _flat(self, size: Shape, rows: range | None) -> Tensor:
        fields = _enlarged(self.fields, size, rows)
        shares = (1 + (fields - fields.amax(1, keepdim=True)) * (2 * self._steepness(size) / _SLOPE)).clamp(min=0)
        shapes = self._mixed(shares)
        return shapes.lerp(self.inks[0, :, None, None], self.line_coverage(size, rows))

    def _mixed(self, shares: Tensor) -> Tensor:
        return F.conv2d(shares / shares.sum(1, keepdim=True), self.inks.T[..., None, None])

    def _steepness(self, size: Shape) -> Tensor:
        """How many widths of an edge go into a pixel of the drawing."""
        zoom = self.inks.new_ones(()) * size[1] / self.fields.shape[3]
        return zoom.maximum(self._borders / MOST_MIXED)


def _enlarged(fields: Tensor, size: Shape, rows: range | None) -> Tensor:
    """Some rows of a bilinear enlargement."""
    if rows is None:
        return F.interpolate(fields, size, mode="bilinear")
    height = fields.shape[2]
    y = ((torch.arange(rows.start, rows.stop) + 0.5) / size[0] * height - 0.5).clamp(0, height - 1)
    band = fields[:, :, y.long()].lerp(fields[:, :, y.ceil().long()], y.frac()[:, None])
    return F.interpolate(band.contiguous(), (len(rows), size[1]), mode="bilinear")
