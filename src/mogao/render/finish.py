"""From layers to finished pixels at any size. This back end, the reference, samples what `weathering` needs."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.render.layers import RenderLayers
from mogao.render.pigments import GRID
from mogao.render.shelter import SHELTER_CELL, shelter, skin_of
from mogao.render.wall import PATCH_TEXEL, UNIT, origins, wall
from mogao.render.weathering import (
    Detail,
    Patches,
    Wall,
    amounts_of,
    colored,
    damage_of,
    grain_of,
    line_of,
    table_place,
)

Shape = tuple[int, int]
"""(height, width)"""
PLANES, SHELTER, COARSE, FINE, PATCHES = range(5)
"""What each pixel samples. The fine detail is the coarse detail's tile again, at one texel to a pixel of the output."""


def finish(
    layers: RenderLayers, size: Shape, rows: range | None = None, dtype: torch.dtype = torch.float32, clamp: bool = True
) -> Tensor:
    """[batch, 3, rows, width] of a picture of this `size`, which is no smaller than the layers."""
    (h, w), device = layers.planes.shape[2:], layers.planes.device
    x = torch.arange(size[1], dtype=torch.float32, device=device) + 0.5
    y = torch.arange(*(rows.start, rows.stop) if rows else size[:1], dtype=torch.float32, device=device) + 0.5
    zoom, zoom_down = (x.new_ones(()) * large / small for large, small in ((size[1], w), (size[0], h)))
    maps = source_maps(layers, zoom, zoom_down)

    def sampled(source: int, planes: Tensor) -> tuple[Tensor, ...]:
        """What has not turned is read one axis at a time, which ONNX Runtime does much faster."""
        period = planes.shape[3] - 1 if source >= COARSE else None
        if period and layers.placement.turn.imag:
            return _sample_tile(planes, *(a * x + (b * y[:, None] + c) for a, b, c in maps[source])).split(1, 1)
        (across, _, left), (_, down, top) = maps[source]
        along = _interpolate(planes.mT, across * x + left, period)
        return _interpolate(along.mT, down * y + top, period).split(1, 1)

    detail, patches = (torch.from_numpy(tile).to(device).permute(2, 0, 1)[None] / UNIT for tile in wall()[:2])
    red, green, blue, ink = sampled(PLANES, layers.planes)
    ink_color, plaster, mottle, wear = layers.surface[..., None, None].split([3, 3, 1, 1], 1)
    amounts = amounts_of(mottle, wear, zoom)
    here = Wall(Detail(*sampled(COARSE, detail)), Detail(*sampled(FINE, detail)), Patches(*sampled(PATCHES, patches)))
    grain = grain_of(here, amounts)
    change, exposed = _look_up(layers.table, *table_place(red, green, blue, grain)).split([3, 1], 1)
    paint, line = torch.cat([red, green, blue], 1) + change, line_of(ink, grain, amounts)
    (sheltered,) = sampled(SHELTER, shelter(skin_of(layers)))
    damage = damage_of(paint[:, :1], paint[:, 1:2], line, exposed, sheltered, here, amounts)
    tint = (plaster[:, :1] - plaster[:, 2:]) * plaster.new_tensor([1, 0, -1])[:, None, None]
    paint = colored(paint, ink_color, plaster, tint, line, grain, damage)
    return quantize(paint.clamp(0, 1) if clamp else paint, dtype)


def source_maps(layers: RenderLayers, zoom: Any, zoom_down: Any) -> list[list[tuple[Any, Any, Any]]]:
    """For each source, the (a, b, c) of x and of y: the pixel whose centre is (i, j) lies at the texel ai + bj + c."""
    turn, origin = complex(layers.placement.turn), -0.5 - 0.5j
    corner = complex(layers.placement.shift) - (1 - turn) * origin
    maps: list[list[tuple[Any, Any, Any]]] = [
        [(k / zoom, 0.0, origin.real), (0.0, k / zoom_down, origin.imag)] for k in (1, 1 / SHELTER_CELL)
    ]
    for scale, start in zip((1, zoom, 1 / PATCH_TEXEL), origins(layers.seed), strict=True):
        cosine, sine = scale / zoom * turn.real, scale / zoom * turn.imag
        left, top = scale * corner.real + (start + origin).real, scale * corner.imag + (start + origin).imag
        maps.append([(cosine, -sine, left), (sine, cosine, top)])
    return maps


def quantize(rgb: Tensor, dtype: torch.dtype) -> Tensor:
    return rgb if dtype.is_floating_point else (rgb * torch.iinfo(dtype).max + 0.5).to(dtype)


def sample_bilinear(planes: Tensor, place: Tensor) -> Tensor:
    """`place` is [batch, (x, y), H, W] in pixels. It is clamped here: ONNX Runtime is slow with a border mode."""
    lengths = [torch.scalar_tensor(side, device=place.device) for side in (planes.shape[3], planes.shape[2])]
    sides = torch.stack(lengths)[:, None, None]
    grid = (place.clamp(min=0).minimum(sides - 1) + 0.5) * (2 / sides) - 1
    return F.grid_sample(planes, grid.permute(0, 2, 3, 1), align_corners=False)


def _interpolate(planes: Tensor, at: Tensor, period: int | None) -> Tensor:
    """The rows at these places. Without a period, the border is repeated."""
    last, whole = torch.scalar_tensor(planes.shape[2] - 1, device=at.device), at.floor()
    near, far = ((x % period if period else x.clamp(min=0).minimum(last)).long() for x in (whole, whole + 1))
    return planes.index_select(2, near).lerp(planes.index_select(2, far), (at - whole)[:, None])


def _sample_tile(tile: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """The corners are indexed, since `grid_sample` rounds a place by enough to move the edge of a flake."""
    left, top = ((z.floor() % (tile.shape[3] - 1)).long() for z in (x, y))
    upper, lower = (tile[..., row, left].lerp(tile[..., row, left + 1], x - x.floor()) for row in (top, top + 1))
    return upper.lerp(lower, y - y.floor())


def _look_up(table: Tensor, level: Tensor, blue: Tensor, red: Tensor) -> Tensor:
    """The table's planes of equal luma are laid one under another, since ONNX Runtime samples a volume slowly."""
    planes, row = table.flatten(1, 2).permute(0, 3, 1, 2), level.floor() * GRID[1] + blue
    darker, lighter = (sample_bilinear(planes, torch.cat([red, y], 1)) for y in (row, row + GRID[1]))
    return darker.lerp(lighter, level - level.floor())
