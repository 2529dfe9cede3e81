"""`strokes.lay_stroke_texture` in one pass over the planes."""

import numpy as np
import torch
from numpy import float32 as f32
from torch import Tensor

from mogao.color.filters import LUMA
from mogao.kernels.jit import kernel
from mogao.kernels.texels import INSIDE, interpolate, within
from mogao.kernels.threads import parallel
from mogao.models.network import CELL
from mogao.render.stroke_texture import TEXTURE_SIDE
from mogao.render.strokes import STROKES, TURN_SHIFT, TURNS
from mogao.render.wall import IDENTITY, Similarity


def lay_stroke_texture(
    planes: Tensor, stroke_map: Tensor, texture: Tensor, scale: Tensor, placement: Similarity = IDENTITY
) -> Tensor:
    """There must be at least 2 by 2 cells."""
    numbers = np.arange(2 * TURNS) % TURNS  # twice round, so that the kernel need not wrap
    back = float(scale) * np.exp(-1j * np.pi / TURNS * numbers)
    frames = np.stack([back * placement.turn, back * placement.shift + TURN_SHIFT * numbers], 1).astype(np.complex64)
    pixels, cells = (x.permute(0, 2, 3, 1).contiguous().numpy() for x in (planes, stroke_map))
    for arrays in zip(pixels, cells, texture.contiguous().numpy(), strict=True):
        parallel(_rows, planes.shape[2], *arrays, frames, np.complex64(placement.tilt))
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)


@kernel
def _cells_along(cells: np.ndarray, row: int, out: np.ndarray) -> None:
    h, w = cells.shape[:2]
    y = within(f32((row + 0.5) / CELL - 0.5), 0, (h - 1) * INSIDE)
    for i in range(out.shape[1]):
        x = within((f32(i) + f32(0.5)) * f32(1 / CELL) - f32(0.5), 0, (w - 1) * INSIDE)
        shares = y - np.floor(y), x - np.floor(x)
        out[0, i], out[1, i], out[2, i], out[3, i] = interpolate(cells, int(y) * w + int(x), (w, 1), shares)


@kernel
def _choose(cells: np.ndarray, tilt: np.complex64, out: np.ndarray) -> None:
    """The first turn, the next one's share, how bold the marks are, and how much they show."""
    for i in range(out.shape[1]):
        level = cells[0, i] + f32(STROKES.level)
        cosine, sine = level * tilt.real - cells[1, i] * tilt.imag, level * tilt.imag + cells[1, i] * tilt.real
        lean = within(sine / (abs(cosine) + abs(sine) + f32(1e-6)), -1, 1)
        turn = f32(TURNS / 4) * (f32(2) - lean if cosine < 0 else lean + f32(4))
        later = within((turn - np.floor(turn) - f32(0.5)) * f32(1 / STROKES.crossfade) + f32(0.5), 0, 1)
        bold = within((cells[2, i] - f32(STROKES.bold_from)) * f32(1 / STROKES.bold_span), STROKES.least_bold, 1)
        out[0, i], out[1, i], out[2, i] = np.floor(turn), later, bold
        opacity = f32(STROKES.least_opacity) + f32(1 - STROKES.least_opacity) * within(cells[3, i], 0, 1)
        out[3, i] = opacity / np.sqrt(f32(1) - f32(2) * later * (f32(1) - later))


@kernel
def _wrapped(x: f32) -> f32:
    return within(x - f32(TEXTURE_SIDE) * np.floor(x * f32(1 / TEXTURE_SIDE)), 0, TEXTURE_SIDE * INSIDE)


@kernel
def _marks_along(texture: np.ndarray, frames: np.ndarray, turns: np.ndarray, row: int, out: np.ndarray) -> None:
    start = 0
    while start < len(turns):  # a run of pixels at one turn
        end = start + 1
        while end < len(turns) and turns[end] == turns[start]:
            end += 1
        turn, shift = frames[int(turns[start]), 0], frames[int(turns[start]), 1]
        across, down = shift.real - turn.imag * f32(row), shift.imag + turn.real * f32(row)
        xs, ys = out[0, start:end], out[1, start:end]
        for i in range(len(xs)):
            xs[i], ys[i] = _wrapped(across + turn.real * f32(start + i)), _wrapped(down + turn.imag * f32(start + i))
        start = end
    for i in range(len(turns)):
        x, y = np.floor(out[0, i]), np.floor(out[1, i])
        shares = out[1, i] - y, out[0, i] - x
        out[0, i], out[1, i], out[2, i], out[3, i] = interpolate(
            texture, int(y * f32(TEXTURE_SIDE + 1) + x), (TEXTURE_SIDE + 1, 1), shares
        )


@kernel
def _rows(
    first: int,
    last: int,
    planes: np.ndarray,
    cells: np.ndarray,
    texture: np.ndarray,
    frames: np.ndarray,
    tilt: np.complex64,
) -> None:
    work = np.empty((4, 4, planes.shape[1]), f32)
    here, chosen, one, other = work[0], work[1], work[2], work[3]
    for row in range(first, last):
        _cells_along(cells, row, here)
        _choose(here, tilt, chosen)
        _marks_along(texture, frames, chosen[0], row, one)
        _marks_along(texture, frames[1:], chosen[0], row, other)
        for c in range(4):
            for i in range(work.shape[2]):
                one[c, i] += chosen[1, i] * (other[c, i] - one[c, i])
        for c in range(3):
            for i in range(work.shape[2]):
                here[c, i] = chosen[3, i] * (one[3, i] + chosen[2, i] * (one[c, i] - one[3, i]))
        line = planes[row]
        for i in range(len(line)):
            red, green, blue = line[i, 0], line[i, 1], line[i, 2]
            light = f32(LUMA[0]) * red + f32(LUMA[1]) * green + f32(LUMA[2]) * blue
            shown = min(light + f32(STROKES.on_black), f32(1))
            line[i, 0], line[i, 1], line[i, 2] = (
                red + shown * here[0, i],
                green + shown * here[1, i],
                blue + shown * here[2, i],
            )
