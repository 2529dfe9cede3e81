"""From layers to finished pixels at any size: pigment, ink and a worn wall. This is the reference back end.

zoom: output pixels to one of the drawing    coarse, fine: the wall at the drawing's scale, and at a finer one
close: how much of the fine wall the output is large enough to show, from 0 to 1
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.opponent import to_opponent
from mogao.render.layers import RenderLayers
from mogao.render.pigments import GRID, KNEE
from mogao.render.wall import CRACKS, GRAIN, MOTTLE, UNIT, WALL_SIDE, WEAR, wall

Shape = tuple[int, int]
"""(height, width)"""


class Finish(NamedTuple):
    """The numbers that both back ends share. The wall's planes have a deviation of 1, and colours run from 0 to 1."""

    most_zoom: float = 4.0  # Edges get no sharper beyond this.
    close_from: float = 1.3  # the zoom at which the fine wall begins to show,
    close_span: float = 2.0  # and how much more shows all of it
    fine_scale: float = 3.3  # how many times finer it is
    fine_mottle: float = 0.4  # its mottle's share in the whole mottle,
    fine_grain: float = 0.9  # and its grain's
    ragged: float = 0.2  # how far the grain pushes an edge about, in pixels of the drawing
    unevenness: float = 0.016  # how much the mottle moves the borders between pigments, as a share of luma
    sharpness: float = 1.5  # of the edge of a line or a flake; the zoom is added to it
    ink_roughness: float = 0.03
    ink_thinness: float = 0.15  # the most that shows through a line,
    thinning: float = 0.5  # which takes this much for each unit of a wall's mottle. On clean paper a line is solid.
    wear_roughness: float = 0.2
    flake_level: float = 3.2  # Paint flakes off where the wall is more worn than this,
    flake_spread: float = 1.8  # less this much for the greatest wear.
    flake_onset: float = 4.0  # how fast flakes grow opaque with the wear,
    flake_opacity: float = 0.6  # and how opaque they get
    dust: float = 0.04  # the plaster that shows through worn paint, for each unit of wear,
    most_dust: float = 2.0  # up to this many units
    crack_trim: float = 0.3  # Seen from close, a crack loses this much of its soft edge,
    crack_gain: float = 2.0  # and its middle is deeper by this.
    crack_depth: float = 0.45
    dark_grain: float = 0.016  # the mottle's strength on black,
    light_grain: float = 0.028  # and what white adds to that


FINISH = Finish()


def finish(
    layers: RenderLayers, size: Shape, rows: range | None = None, dtype: torch.dtype = torch.float32, clamp: bool = True
) -> Tensor:
    """[batch, 3, rows, width] of a picture of this `size`, which is no smaller than the layers."""
    (h, w), device = layers.planes.shape[2:], layers.planes.device
    x = (torch.arange(size[1], device=device) + 0.5) / size[1] * w - 0.5
    y = (torch.arange(*(rows.start, rows.stop) if rows else size[:1], device=device)[:, None] + 0.5) / size[0] * h - 0.5
    zoom = (x.new_ones(()) * size[1] / w).clamp(max=FINISH.most_zoom)
    close = ((zoom - FINISH.close_from) / FINISH.close_span).clamp(0, 1)
    across, down = layers.placement(x, y)
    coarse, fine = _wall_at(across, down), close * _wall_at(FINISH.fine_scale * across, FINISH.fine_scale * down)
    mottle = coarse[MOTTLE] + FINISH.fine_mottle * fine[MOTTLE] + FINISH.fine_grain * fine[GRAIN]
    ink_color, plaster, mottling, wearing = layers.surface[..., None, None].split([3, 3, 1, 1], 1)
    rough = (10 * mottling).clamp(max=1)
    ragged = FINISH.ragged * rough
    place = torch.cat([x + ragged * fine[MOTTLE], y + ragged * fine[GRAIN]], 1)
    color, ink = sample_bilinear(layers.planes, place).split([3, 1], 1)

    change, exposed = _look_up(layers.table, color, 1 + FINISH.unevenness * mottling * mottle).split([3, 1], 1)
    line = (0.5 + (FINISH.sharpness + zoom) * (ink + FINISH.ink_roughness * rough * mottle)).clamp(0, 1)
    paint = torch.lerp(
        color + change, ink_color, (1 - (FINISH.thinning * mottling).clamp(max=FINISH.ink_thinness)) * line
    )

    wear, worn = wearing * exposed, coarse[WEAR] + FINISH.wear_roughness * mottle
    flake = ((worn - FINISH.flake_level + FINISH.flake_spread * wear) * (FINISH.sharpness + zoom)).clamp(0, 1)
    flake = flake * (FINISH.flake_onset * wear).clamp(max=FINISH.flake_opacity)
    paint = torch.lerp(paint, plaster, flake + FINISH.dust * wear * worn.clamp(0.0, FINISH.most_dust))
    crack = ((coarse[CRACKS] - FINISH.crack_trim * close) * (1 + FINISH.crack_gain * close)).clamp(0, 1)
    grain = (FINISH.dark_grain + FINISH.light_grain * paint) * mottling * mottle
    paint = paint * (1 - FINISH.crack_depth * wear * crack) + grain
    return quantize(paint.clamp(0, 1) if clamp else paint, dtype)


def quantize(rgb: Tensor, dtype: torch.dtype) -> Tensor:
    return rgb if dtype.is_floating_point else (rgb * torch.iinfo(dtype).max + 0.5).to(dtype)


def sample_bilinear(planes: Tensor, place: Tensor) -> Tensor:
    """`place` is [batch, (x, y), H, W] in pixels. It is clamped here: ONNX Runtime is slow with a border mode."""
    lengths = [torch.scalar_tensor(side, device=place.device) for side in (planes.shape[3], planes.shape[2])]
    sides = torch.stack(lengths)[:, None, None]
    grid = (place.clamp(min=0).minimum(sides - 1) + 0.5) * (2 / sides) - 1
    return F.grid_sample(planes, grid.permute(0, 2, 3, 1), align_corners=False)


def _wall_at(x: Tensor, y: Tensor) -> Tensor:
    """[4, H, W]. A wall that has not turned is read one axis at a time, which ONNX Runtime does much faster."""
    tile = torch.from_numpy(wall()).to(x.device).permute(2, 1, 0) / UNIT
    if x.dim() == 1:
        return _interpolate(_interpolate(tile, x).mT, y[:, 0])
    return sample_bilinear(tile[None], torch.stack([y, x])[None] % WALL_SIDE)[0]


def _interpolate(planes: Tensor, places: Tensor) -> Tensor:
    first = places.floor().long() % WALL_SIDE
    return planes.index_select(1, first).lerp(planes.index_select(1, first + 1), (places - places.floor())[:, None])


def _look_up(table: Tensor, rgb: Tensor, unevenness: Tensor) -> Tensor:
    """The table's planes of equal luma are laid one under another, since ONNX Runtime samples a volume slowly."""
    light, chroma = to_opponent(rgb).split([1, 2], 1)
    level = (light * unevenness).clamp(0, 1) * (GRID[0] - 1)
    blue, red = (((1 + KNEE) * chroma / (chroma.abs() + KNEE) + 1).clamp(0, 2) * ((GRID[1] - 1) / 2)).split(1, 1)
    planes, row = table.flatten(1, 2).permute(0, 3, 1, 2), level.floor() * GRID[1] + blue
    darker, lighter = (sample_bilinear(planes, torch.cat([red, y], 1)) for y in (row, row + GRID[1]))
    return darker.lerp(lighter, level - level.floor())
