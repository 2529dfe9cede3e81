"""From a drawing to finished pixels at any size: pigment, ink and a worn wall. This is the plain form, for export
and tests; `finish_fused.py` is the fast one.

zoom: output pixels to one of the drawing    coarse, fine: the wall at the drawing's scale, and FINE times smaller
close: how much of the fine grain the output is large enough to show
"""

from collections.abc import Iterable
from typing import NamedTuple, Self, SupportsFloat

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.palette import GRID, KNEE, TO_OPPONENT
from mogao.render.wall import CRACKS, GRAIN, MOTTLE, SIDE, UNIT, WEAR, wall

FINE = 3.3
RAGGED = 0.2
"""How far the grain pushes an edge about, in pixels of the drawing."""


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


def finish(drawing: Tensor, table: Tensor, surface: Surface, height: int, width: int) -> Tensor:
    """[1, 4, h, w] -> [1, 3, height, width], which is no smaller."""
    h, w = drawing.shape[2:]
    rows, columns = (torch.arange(height) + 0.5) / height * h - 0.5, (torch.arange(width) + 0.5) / width * w - 0.5
    place = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))[None]
    zoom = (place.new_ones(()) * width / w).clamp(max=4)
    close = ((zoom - 1.3) / 2).clamp(0, 1)
    coarse, fine = _wall_at(rows, columns), close * _wall_at(FINE * rows, FINE * columns)
    drawn = sampled(drawing, place + RAGGED * fine[:, [MOTTLE, GRAIN]])
    mottle = coarse[:, MOTTLE, None] + 0.4 * fine[:, MOTTLE, None] + 0.9 * fine[:, GRAIN, None]
    return composed(drawn, table[None], drawing.new_tensor([surface]), coarse, mottle, zoom, close).clamp(0, 1)


def composed(
    drawn: Tensor,
    table: Tensor,
    surface: Tensor,
    coarse: Tensor,
    mottle: Tensor,
    zoom: Tensor | float = 1,
    close: Tensor | float = 0,
) -> Tensor:
    """A batch of drawings at the output's size, each with its own table, `Surface` and wall -> RGB, not clamped."""
    ink, plaster, mottling, wearing = surface[..., None, None].split([3, 3, 1, 1], 1)
    change, exposed = _looked_up(table, drawn[:, :3], 1 + 0.016 * mottling * mottle).split([3, 1], 1)
    line = (0.5 + (1.5 + zoom) * (drawn[:, 3:] + 0.03 * mottle)).clamp(0, 1)
    paint = torch.lerp(drawn[:, :3] + change, ink, 0.85 * line)
    wear, worn = wearing * exposed, coarse[:, WEAR, None] + 0.2 * mottle
    flake = ((worn - 3.2 + 1.8 * wear) * (1.5 + zoom)).clamp(0, 1) * (4 * wear).clamp(max=0.6)
    paint = torch.lerp(paint, plaster, flake + 0.04 * wear * worn.clamp(0, 2))
    crack = ((coarse[:, CRACKS, None] - 0.3 * close) * (1 + 2 * close)).clamp(0, 1)
    return paint * (1 - 0.45 * wear * crack) + (0.016 + 0.028 * paint) * mottling * mottle


def sampled(planes: Tensor, place: Tensor) -> Tensor:
    """ONNX Runtime is several times slower with a border, or with a third dimension."""
    lengths = [torch.scalar_tensor(side, device=place.device) for side in (planes.shape[3], planes.shape[2])]
    sides = torch.stack(lengths)[:, None, None]
    grid = (place.clamp(min=0).minimum(sides - 1) + 0.5) * (2 / sides) - 1
    return F.grid_sample(planes, grid.permute(0, 2, 3, 1), align_corners=False)


def _wall_at(rows: Tensor, columns: Tensor) -> Tensor:
    """One axis at a time, which in ONNX Runtime is faster than sampling a grid."""
    tile = torch.from_numpy(wall()).permute(2, 1, 0) / UNIT
    return _interpolated(_interpolated(tile, columns).mT, rows)[None]


def _interpolated(planes: Tensor, places: Tensor) -> Tensor:
    first = places.floor().long() % SIDE
    return planes.index_select(1, first).lerp(planes.index_select(1, first + 1), (places - places.floor())[:, None])


def _looked_up(table: Tensor, rgb: Tensor, unevenness: Tensor) -> Tensor:
    """The table's planes of equal luma are laid one under another, as one picture."""
    light, chroma = (TO_OPPONENT.to(rgb.device) @ rgb.flatten(2)).view(rgb.shape).split([1, 2], 1)
    level = (light * unevenness).clamp(0, 1) * (GRID[0] - 1)
    blue, red = (((1 + KNEE) * chroma / (chroma.abs() + KNEE) + 1).clamp(0, 2) * ((GRID[1] - 1) / 2)).split(1, 1)
    planes, row = table.flatten(1, 2).permute(0, 3, 1, 2), level.floor() * GRID[1] + blue
    darker, lighter = (sampled(planes, torch.cat([red, y], 1)) for y in (row, row + GRID[1]))
    return darker.lerp(lighter, level - level.floor())
