"""`finish.finish` in one pass over the output. A pixel depends only on its place, so strips join exactly.

Each row goes through short loops, since look-ups run best alone and arithmetic vectorises only without them.
"""

import numpy as np
import torch
from numpy import float32 as f32
from torch import Tensor

from mogao.color.filters import LUMA
from mogao.kernels.jit import kernel
from mogao.kernels.texels import INSIDE, interpolate, within
from mogao.kernels.threads import parallel
from mogao.render.finish import FINISH, Shape
from mogao.render.layers import RenderLayers
from mogao.render.pigments import GRID, KNEE
from mogao.render.wall import CRACKS, GRAIN, MOTTLE, UNIT, WALL_SIDE, WEAR, wall


def finish(
    layers: RenderLayers, size: Shape, rows: range | None = None, dtype: torch.dtype = torch.float32, clamp: bool = True
) -> Tensor:
    """The layers must be at least 2 by 2."""
    rows, placement = rows or range(size[0]), np.array(layers.placement, np.complex64)
    out = torch.empty(len(layers.planes), len(rows), size[1], 3, dtype=dtype, device="cpu")
    white, rounding = (1, 0) if dtype.is_floating_point else (torch.iinfo(dtype).max, 0.5)
    limits = (0, 1) if clamp else (-np.inf, np.inf)
    tensors = layers.planes.permute(0, 2, 3, 1), layers.table, layers.surface, out
    for planes, table, surface, pixels in zip(*(x.contiguous().numpy() for x in tensors), strict=True):
        amounts = np.array([*surface, white, rounding, *limits], f32)
        parallel(_rows, len(rows), planes, table, wall(), placement, amounts, size[0], rows.start, pixels)
    return out.permute(0, 3, 1, 2)


@kernel
def _on_wall(xs: np.ndarray, y: f32, placement: np.ndarray, scale: f32, out: np.ndarray) -> None:
    turn, shift = placement[0], placement[1]
    for i in range(len(xs)):
        out[0, i] = scale * (turn.real * xs[i] - turn.imag * y + shift.real)
        out[1, i] = scale * (turn.imag * xs[i] + turn.real * y + shift.imag)


@kernel
def _wall_along(tile: np.ndarray, xs: np.ndarray, ys: np.ndarray, gain: f32, out: np.ndarray) -> None:
    for i in range(len(xs)):
        x, y = np.floor(xs[i]), np.floor(ys[i])
        texel = (int(y) & WALL_SIDE - 1) * (WALL_SIDE + 1) + (int(x) & WALL_SIDE - 1)
        a, b, c, d = interpolate(tile, texel, (WALL_SIDE + 1, 1), (ys[i] - y, xs[i] - x))
        out[0, i], out[1, i], out[2, i], out[3, i] = gain * a, gain * b, gain * c, gain * d


@kernel
def _jitter(xs: np.ndarray, y: f32, fine: np.ndarray, ragged: f32, h: int, w: int, out: np.ndarray) -> None:
    for i in range(len(xs)):
        out[0, i] = within(y + ragged * fine[GRAIN, i], 0, (h - 1) * INSIDE)
        out[1, i] = within(xs[i] + ragged * fine[MOTTLE, i], 0, (w - 1) * INSIDE)


@kernel
def _planes_at(planes: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    w = planes.shape[1]
    for i in range(places.shape[1]):
        y, x = np.floor(places[0, i]), np.floor(places[1, i])
        shares = places[0, i] - y, places[1, i] - x
        out[0, i], out[1, i], out[2, i], out[3, i] = interpolate(planes, int(y) * w + int(x), (w, 1), shares)


@kernel
def _locate(drawn: np.ndarray, mottle: np.ndarray, amount: f32, out: np.ndarray) -> None:
    """Find each colour's place in the table. The mottle roughens the borders between pigments."""
    half = f32((GRID[1] - 1) / 2)
    for i in range(len(mottle)):
        light = f32(LUMA[0]) * drawn[0, i] + f32(LUMA[1]) * drawn[1, i] + f32(LUMA[2]) * drawn[2, i]
        blue, red = drawn[2, i] - light, drawn[0, i] - light
        out[0, i] = within(light * (f32(1) + amount * mottle[i]) * f32(GRID[0] - 1), 0, (GRID[0] - 1) * INSIDE)
        out[1, i] = within(half + half * f32(1 + KNEE) * blue / (abs(blue) + f32(KNEE)), 0, (GRID[1] - 1) * INSIDE)
        out[2, i] = within(half + half * f32(1 + KNEE) * red / (abs(red) + f32(KNEE)), 0, (GRID[2] - 1) * INSIDE)


@kernel
def _look_up(table: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    for i in range(places.shape[1]):
        light, blue, red = np.floor(places[0, i]), np.floor(places[1, i]), np.floor(places[2, i])
        node = int((light * f32(GRID[1]) + blue) * f32(GRID[2]) + red)
        shares = places[0, i] - light, places[1, i] - blue, places[2, i] - red
        out[0, i], out[1, i], out[2, i], out[3, i] = interpolate(table, node, (GRID[1] * GRID[2], GRID[2], 1), shares)


@kernel
def _compose(
    drawn: np.ndarray,
    change: np.ndarray,
    coarse: np.ndarray,
    mottle: np.ndarray,
    amounts: np.ndarray,
    zoom: f32,
    close: f32,
) -> None:
    """Leaves the finished colours in `change`."""
    mottling, wearing, white, rounding, low, high = amounts[6:]
    steep, trim = f32(FINISH.sharpness) + zoom, f32(FINISH.crack_trim) * close
    opacity = f32(1) - min(f32(FINISH.thinning) * mottling, f32(FINISH.ink_thinness))
    roughness = f32(FINISH.ink_roughness) * within(10 * mottling, 0, 1)
    for c in range(3):
        ink, plaster, shapes, paints = amounts[c], amounts[3 + c], drawn[c], change[c]
        for i in range(len(mottle)):
            line = within(f32(0.5) + steep * (drawn[3, i] + roughness * mottle[i]), 0, 1)
            paint = shapes[i] + paints[i]
            paint += opacity * line * (ink - paint)
            wear, worn = wearing * change[3, i], coarse[WEAR, i] + f32(FINISH.wear_roughness) * mottle[i]
            flake = within((worn - f32(FINISH.flake_level) + f32(FINISH.flake_spread) * wear) * steep, 0, 1)
            flake *= within(f32(FINISH.flake_onset) * wear, 0, FINISH.flake_opacity)
            paint += (flake + f32(FINISH.dust) * wear * within(worn, 0, FINISH.most_dust)) * (plaster - paint)
            crack = within((coarse[CRACKS, i] - trim) * (f32(1) + f32(FINISH.crack_gain) * close), 0, 1)
            grain = (f32(FINISH.dark_grain) + f32(FINISH.light_grain) * paint) * mottling * mottle[i]
            paint = paint * (f32(1) - f32(FINISH.crack_depth) * wear * crack) + grain
            paints[i] = white * within(paint, low, high) + rounding


@kernel
def _rows(
    first: int,
    last: int,
    planes: np.ndarray,
    table: np.ndarray,
    tile: np.ndarray,
    placement: np.ndarray,
    amounts: np.ndarray,
    height: int,
    top: int,
    out: np.ndarray,
) -> None:
    width = out.shape[1]
    zoom = f32(min(width / planes.shape[1], FINISH.most_zoom))
    close = within((zoom - f32(FINISH.close_from)) / f32(FINISH.close_span), 0, 1)
    ragged = f32(FINISH.ragged) * within(10 * amounts[6], 0, 1)
    work = np.zeros((6, 4, width), f32)
    coarse, fine, drawn, places, change = work[0], work[1], work[2], work[3], work[4]
    xs, mottle = work[5, 0], work[5, 1]
    for i in range(width):
        xs[i] = (i + 0.5) / width * planes.shape[1] - 0.5
    for row in range(first, last):
        y = f32((top + row + 0.5) / height * planes.shape[0] - 0.5)
        _on_wall(xs, y, placement, f32(1), places)
        _wall_along(tile, places[0], places[1], f32(1 / UNIT), coarse)
        if close > 0:
            _on_wall(xs, y, placement, f32(FINISH.fine_scale), places)
            _wall_along(tile, places[0], places[1], close / f32(UNIT), fine)
        for i in range(width):
            mottle[i] = coarse[MOTTLE, i] + f32(FINISH.fine_mottle) * fine[MOTTLE, i]
            mottle[i] += f32(FINISH.fine_grain) * fine[GRAIN, i]
        _jitter(xs, y, fine, ragged, planes.shape[0], planes.shape[1], places)
        _planes_at(planes, places, drawn)
        _locate(drawn, mottle, f32(FINISH.unevenness) * amounts[6], places)
        _look_up(table, places, change)
        _compose(drawn, change, coarse, mottle, amounts, zoom, close)
        for i in range(width):
            out[row, i, 0], out[row, i, 1], out[row, i, 2] = change[0, i], change[1, i], change[2, i]
