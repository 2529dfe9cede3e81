"""The wall's surface: one seamless tile of made-up plaster, the same in every run."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mogao.kernels.jit import kernel

WALL_SIDE = 1024
MOTTLE, WEAR, CRACKS, GRAIN = range(4)
UNIT = 32
"""The stored value that stands for 1."""


class Similarity(NamedTuple):
    """Where a drawing lies on the wall, which follows a video's camera: z = x + iy is on `turn` * z + `shift`."""

    turn: complex = 1
    shift: complex = 0

    @property
    def tilt(self) -> complex:
        """What the turn does to an orientation that is given as a doubled angle."""
        return (self.turn / abs(self.turn)) ** 2

    def __call__(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Columns [W] and rows [H, 1] -> places on the wall. Without a turn, they keep those shapes."""
        turn, shift = complex(self.turn), complex(self.shift)
        across, down = turn.real * x + shift.real, turn.real * y + shift.imag
        return (across - turn.imag * y, down + turn.imag * x) if turn.imag else (across, down)


IDENTITY = Similarity()


@cache
def wall() -> np.ndarray:
    """int8 [WALL_SIDE + 1, WALL_SIDE + 1, 4], whose last row and column repeat the first.

    Cracks are from 0 to 1, and the other planes have a deviation of 1.
    """
    rng = np.random.default_rng(366)
    patches, flecks = _fractal(rng, slope=1.6, longest=150), _fractal(rng, slope=1.25, longest=16)
    planes = [
        _fractal(rng, slope=0.72, longest=80),
        0.6 * patches + 0.8 * flecks,
        _cracks(rng),
        rng.standard_normal((WALL_SIDE, WALL_SIDE), np.float32),
    ]
    stored = [(UNIT * plane).round().clip(-127, 127).astype(np.int8) for plane in planes]
    return np.stack([np.pad(plane, (0, 1), "wrap") for plane in stored], 2)


def noise(height: int, width: int, placement: Similarity = IDENTITY) -> Tensor:
    """The grain as float32 [1, 1, height, width], for a network to make strokes from.

    On a wall that has moved the nearest grain is taken, since a blend of four would be weaker.
    """
    if torch.compiler.is_compiling():
        rows, columns = (torch.arange(length) % WALL_SIDE for length in (height, width))
        return torch.from_numpy(_grain().astype(np.float16))[rows].index_select(1, columns)[None, None].float()
    if placement == IDENTITY and max(height, width) <= WALL_SIDE:
        return torch.tensor(_grain()[None, None, :height, :width])
    grain = _nearest(_grain(), complex(placement.turn), placement.shift + 0.5 + 0.5j, height, width)
    return torch.from_numpy(grain)[None, None]


@cache
def _grain() -> np.ndarray:
    return wall()[:WALL_SIDE, :WALL_SIDE, GRAIN] / np.float32(UNIT)


@kernel
def _nearest(tile: np.ndarray, turn: complex, shift: complex, height: int, width: int) -> np.ndarray:
    out = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            at = turn * complex(x, y) + shift
            out[y, x] = tile[math.floor(at.imag) & WALL_SIDE - 1, math.floor(at.real) & WALL_SIDE - 1]
    return out


def _fractal(rng: np.random.Generator, slope: float, longest: float) -> np.ndarray:
    """Noise whose amplitude falls as frequency ** -slope, with little in it larger than `longest` pixels."""
    down, across = np.fft.fftfreq(WALL_SIDE).astype(np.float32), np.fft.rfftfreq(WALL_SIDE).astype(np.float32)
    amplitude = (down[:, None] ** 2 + across**2 + longest**-2) ** (-slope / 2)
    spectrum = (rng.random((*amplitude.shape, 2), np.float32) - 0.5).view(np.complex64)[..., 0]
    plane = np.fft.irfft2(amplitude * spectrum)
    return (plane - plane.mean()) / plane.std()


def _cracks(rng: np.random.Generator, count: int = 36, steps: int = 700) -> np.ndarray:
    """Jagged walks that thin towards their ends. Every second one forks from the one before."""
    kinks = (rng.random((count, steps)) < 0.1).cumsum(1)
    angles = np.take_along_axis(rng.normal(0, 0.55, (count, steps + 1)), kinks, 1)
    angles += rng.uniform(0, 2 * np.pi, (count, 1)) + rng.normal(0, 0.025, (count, steps)).cumsum(1)
    places = rng.uniform(0, WALL_SIDE, (count, 1, 2)) + 0.5 * np.stack([np.sin(angles), np.cos(angles)], 2).cumsum(1)
    places[1::2] += places[::2, steps // 4, None] - places[1::2, :1]
    along = np.linspace(0, 1, steps) / rng.uniform(0.35, 1, (count, 1))
    depth = 0.5 * np.sqrt((4 * along * (1 - along)).clip(0)) * rng.uniform(0.6, 1, (count, 1))
    plane = np.zeros((WALL_SIDE, WALL_SIDE), np.float32)
    for corner in np.ndindex(2, 2):
        node = np.floor(places) + corner
        rows, columns = np.moveaxis(node.astype(int) % WALL_SIDE, 2, 0)
        np.add.at(plane, (rows, columns), depth * (1 - np.abs(node - places)).prod(2))
    return plane.clip(0, 1)
