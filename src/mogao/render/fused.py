"""`finish.finish` in one pass over the output. A pixel depends only on its place, so strips join exactly.

Each row goes through short loops, since look-ups run best alone and arithmetic vectorises only without them.
"""

import numpy as np
from numpy import float32 as f32

from mogao.color.filters import LUMA
from mogao.color.palette import GRID, KNEE
from mogao.kernels.jit import kernel
from mogao.kernels.texels import INSIDE, interpolate, within
from mogao.kernels.threads import parallel
from mogao.render.reference import FINE, RAGGED, Surface
from mogao.render.wall import CRACKS, GRAIN, MOTTLE, SIDE, STILL, UNIT, WEAR, Drift, wall


def finish_rows(
    drawing: np.ndarray,
    table: np.ndarray,
    surface: Surface,
    size: tuple[int, int],
    top: int,
    out: np.ndarray,
    drift: Drift = STILL,
) -> None:
    """Fill `out`, [rows, width, 3] of float32, uint8 or uint16. `drawing` is float32 [h, w, 4], at least 2 by 2."""
    white, rounding = (1, 0) if out.dtype.kind == "f" else (np.iinfo(out.dtype).max, 0.5)
    amounts = np.array([*surface, white, rounding], f32)
    parallel(_rows, len(out), drawing, table, wall(), np.array(drift, np.complex64), amounts, size[1], top, out)


@kernel
def _on_wall(xs: np.ndarray, y: f32, drift: np.ndarray, scale: f32, out: np.ndarray) -> None:
    turn, shift = drift[0], drift[1]
    for i in range(len(xs)):
        out[0, i] = scale * (turn.real * xs[i] - turn.imag * y + shift.real)
        out[1, i] = scale * (turn.imag * xs[i] + turn.real * y + shift.imag)


@kernel
def _wall_along(tile: np.ndarray, xs: np.ndarray, ys: np.ndarray, gain: f32, out: np.ndarray) -> None:
    for i in range(len(xs)):
        x, y = np.floor(xs[i]), np.floor(ys[i])
        texel = (int(y) & SIDE - 1) * (SIDE + 1) + (int(x) & SIDE - 1)
        a, b, c, d = interpolate(tile, texel, (SIDE + 1, 1), (ys[i] - y, xs[i] - x))
        out[0, i], out[1, i], out[2, i], out[3, i] = gain * a, gain * b, gain * c, gain * d


@kernel
def _jitter(xs: np.ndarray, y: f32, fine: np.ndarray, h: int, w: int, out: np.ndarray) -> None:
    for i in range(len(xs)):
        out[0, i] = within(y + f32(RAGGED) * fine[GRAIN, i], 0, (h - 1) * INSIDE)
        out[1, i] = within(xs[i] + f32(RAGGED) * fine[MOTTLE, i], 0, (w - 1) * INSIDE)


@kernel
def _drawing_at(drawing: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    w = drawing.shape[1]
    for i in range(places.shape[1]):
        y, x = np.floor(places[0, i]), np.floor(places[1, i])
        shares = places[0, i] - y, places[1, i] - x
        out[0, i], out[1, i], out[2, i], out[3, i] = interpolate(drawing, int(y) * w + int(x), (w, 1), shares)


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
    drawn: np.ndarray, change: np.ndarray, coarse: np.ndarray, mottle: np.ndarray, amounts: np.ndarray, zoom: f32
) -> None:
    """Leaves the finished colours in `change`."""
    close, steep = within((zoom - f32(1.3)) / f32(2), 0, 1), f32(1.5) + zoom
    mottling, wearing, white, rounding = amounts[6], amounts[7], amounts[8], amounts[9]
    for c in range(3):
        ink, plaster, shapes, paints = amounts[c], amounts[3 + c], drawn[c], change[c]
        for i in range(len(mottle)):
            line = within(f32(0.5) + steep * (drawn[3, i] + f32(0.03) * mottle[i]), 0, 1)
            paint = shapes[i] + paints[i]
            paint += f32(0.85) * line * (ink - paint)
            wear, worn = wearing * change[3, i], coarse[WEAR, i] + f32(0.2) * mottle[i]
            flake = within((worn - f32(3.2) + f32(1.8) * wear) * steep, 0, 1) * within(f32(4) * wear, 0, 0.6)
            paint += (flake + f32(0.04) * wear * within(worn, 0, 2)) * (plaster - paint)
            crack = within((coarse[CRACKS, i] - f32(0.3) * close) * (f32(1) + f32(2) * close), 0, 1)
            grain = (f32(0.016) + f32(0.028) * paint) * mottling * mottle[i]
            paint = paint * (f32(1) - f32(0.45) * wear * crack) + grain
            paints[i] = white * within(paint, 0, 1) + rounding


@kernel
def _rows(
    first: int,
    last: int,
    drawing: np.ndarray,
    table: np.ndarray,
    tile: np.ndarray,
    drift: np.ndarray,
    amounts: np.ndarray,
    height: int,
    top: int,
    out: np.ndarray,
) -> None:
    width = out.shape[1]
    zoom = f32(min(width / drawing.shape[1], 4))
    close = within((zoom - f32(1.3)) / f32(2), 0, 1)
    work = np.zeros((6, 4, width), f32)
    coarse, fine, drawn, places, change = work[0], work[1], work[2], work[3], work[4]
    xs, mottle = work[5, 0], work[5, 1]
    for i in range(width):
        xs[i] = (i + 0.5) / width * drawing.shape[1] - 0.5
    for row in range(first, last):
        y = f32((top + row + 0.5) / height * drawing.shape[0] - 0.5)
        _on_wall(xs, y, drift, f32(1), places)
        _wall_along(tile, places[0], places[1], f32(1 / UNIT), coarse)
        if close > 0:
            _on_wall(xs, y, drift, f32(FINE), places)
            _wall_along(tile, places[0], places[1], close / f32(UNIT), fine)
        for i in range(width):
            mottle[i] = coarse[MOTTLE, i] + f32(0.4) * fine[MOTTLE, i] + f32(0.9) * fine[GRAIN, i]
        _jitter(xs, y, fine, drawing.shape[0], drawing.shape[1], places)
        _drawing_at(drawing, places, drawn)
        _locate(drawn, mottle, f32(0.016) * amounts[6], places)
        _look_up(table, places, change)
        _compose(drawn, change, coarse, mottle, amounts, zoom)
        for i in range(width):
            out[row, i, 0], out[row, i, 1], out[row, i, 2] = change[0, i], change[1, i], change[2, i]
