"""The wall's surface: seamless tiles of made-up plaster, the same in every run. A seed says where they lie."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mogao.kernels.jit import kernel

WALL_SIDE, PATCHES_SIDE = 1024, 256
PATCH_TEXEL = 7.3
"""A texel of the patches, in pixels of the drawing. The tiles are out of step, so the wall does not repeat."""
CRACK_SLOPE = 0.8
"""Across a crack the plates pass through 0, by this much for each texel. So it is a fine line at any zoom."""
PLATE = 8
"""The width in texels of the plates that paint breaks into."""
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


class Tiles(NamedTuple):
    """A tile is int8 [side + 1, side + 1, 4], whose last row and column repeat the first."""

    detail: np.ndarray
    """A tile of `weathering.Detail`."""
    patches: np.ndarray
    """A tile of `weathering.Patches`."""
    grain: np.ndarray
    """White noise, as float32 [WALL_SIDE, WALL_SIDE]."""


@cache
def wall() -> Tiles:
    """It is made by NumPy alone, since Numba cannot start while PyTorch traces an export."""
    rng = np.random.default_rng(366)
    spectra = (rng.random((3, WALL_SIDE, WALL_SIDE // 2 + 1, 2), np.float32) - 0.5).view(np.complex64)[..., 0]
    cracks = _cracks(rng)
    grain = _stored(rng.standard_normal((WALL_SIDE, WALL_SIDE), np.float32)) / np.float32(UNIT)
    rough, mottle = _fractal(spectra[0], slope=1.45, longest=50), _fractal(spectra[2], slope=0.72, longest=80)
    plates = _plates(rough, rng.random((WALL_SIDE // PLATE, WALL_SIDE // PLATE, 3), np.float32))
    marks = np.zeros_like(plates)
    _trace(plates, *_pits(rng))
    _trace(marks, *_scratches(rng))
    for walks in _cracks(rng, count=70, steps=260), cracks:
        _crack(plates, marks, *walks)
    relief = plates + 0.16 * mottle
    slope = np.roll(relief, (-1, -1), (0, 1))
    slope -= relief
    slope /= slope[::8].std()
    patches = [_fractal(x[:, : PATCHES_SIDE // 2 + 1], slope=1.75, longest=60) for x in np.split(spectra[1], 4)]
    return Tiles(_tile([plates, mottle, slope, marks]), _tile(patches), grain)


def origins(seed: int) -> list[complex]:
    """The texels at the wall's corner: of the detail, of the fine detail, and of the patches."""
    places = np.random.default_rng(seed).integers(WALL_SIDE, size=(3, 2)) if seed else [(0, 0), (400, 700), (0, 0)]
    return [complex(*place) for place in places]


def noise(height: int, width: int, placement: Similarity = IDENTITY) -> Tensor:
    """The grain as float32 [1, 1, height, width], for a network to make strokes from.

    On a wall that has moved the nearest grain is taken, since a blend of four would be weaker.
    """
    if torch.compiler.is_compiling():
        rows, columns = (torch.arange(length) % WALL_SIDE for length in (height, width))
        return torch.from_numpy(wall().grain.astype(np.float16))[rows].index_select(1, columns)[None, None].float()
    if placement == IDENTITY and max(height, width) <= WALL_SIDE:
        return torch.tensor(wall().grain[None, None, :height, :width])
    grain = _nearest(wall().grain, complex(placement.turn), placement.shift + 0.5 + 0.5j, height, width)
    return torch.from_numpy(grain)[None, None]


@kernel
def _nearest(tile: np.ndarray, turn: complex, shift: complex, height: int, width: int) -> np.ndarray:
    out = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            at = turn * complex(x, y) + shift
            out[y, x] = tile[math.floor(at.imag) & WALL_SIDE - 1, math.floor(at.real) & WALL_SIDE - 1]
    return out


def _stored(plane: np.ndarray) -> np.ndarray:
    scaled = UNIT * plane
    return scaled.round(out=scaled).clip(-127, 127, out=scaled).astype(np.int8)


def _tile(planes: list[np.ndarray]) -> np.ndarray:
    return np.stack([np.pad(_stored(plane), (0, 1), "wrap") for plane in planes], 2)


def _fractal(spectrum: np.ndarray, slope: float, longest: float) -> np.ndarray:
    """Noise whose amplitude falls as frequency ** -slope, with little in it larger than `longest` pixels."""
    down, across = (frequencies(len(spectrum)).astype(np.float32) for frequencies in (np.fft.fftfreq, np.fft.rfftfreq))
    shaped = np.exp(-slope / 2 * np.log(down[:, None] ** 2 + across**2 + longest**-2)) * spectrum
    shaped[0, 0] = 0
    plane = np.fft.irfft2(shaped)
    return np.multiply(plane, 1 / np.sqrt(np.vdot(plane, plane) / plane.size), out=plane)


def _plates(rough: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """`rough`, in part levelled within Voronoi cells, so that a contour of it is angular, as a flake's edge is.

    `sites` is [rows, columns, 3], from 0 to 1: where each cell's site lies, and what is added to its level.
    """
    across, down = 0.9 * PLATE * (sites[..., :2].transpose(2, 0, 1) - 0.5)
    places = np.floor(PLATE * np.indices(down.shape) + [down, across]).astype(int) % WALL_SIDE
    cells = np.stack([across, down, 0.3 * rough[*places] + 1.2 * (sites[..., 2] - 0.5)])
    corners = np.array([np.roll(cells, (-i, -j), (1, 2)) for i, j in np.ndindex(2, 2)])  # the sites around a square
    corners[1::2, 0] += PLATE
    corners[2:, 1] += PLATE
    out = 0.68 * rough
    for y, x in np.ndindex(PLATE, PLATE):
        near = 1 / ((corners[:, 0] - x) ** 2 + (corners[:, 1] - y) ** 2 + 2)
        say = (near * near * near) ** 2  # The nearest site has nearly all of it, and borders are about a texel wide.
        out[y::PLATE, x::PLATE] += (say * corners[:, 2]).sum(0) / say.sum(0)
    return out


def _cracks(rng: np.random.Generator, count: int = 36, steps: int = 700) -> tuple[np.ndarray, np.ndarray]:
    """The points of jagged walks, and their depths, which thin towards the ends. Every second walk is a fork."""
    kinks = (rng.random((count, steps)) < 0.1).cumsum(1)
    angles = np.take_along_axis(rng.normal(0, 0.55, (count, steps + 1)), kinks, 1)
    angles += rng.uniform(0, 2 * np.pi, (count, 1)) + rng.normal(0, 0.025, (count, steps)).cumsum(1)
    places = _walks(rng, angles)
    places[1::2] += places[::2, steps // 4, None] - places[1::2, :1]
    return places, _tapered(rng, count, steps, shortest=0.35)


def _crack(plates: np.ndarray, marks: np.ndarray, places: np.ndarray, depths: np.ndarray) -> None:
    """In a band along each crack, `marks` becomes its depth, and `plates` the signed distance from it."""
    there = depths[:, 2:-2] > 0
    at, course = places[:, 2:-2][there], (places[:, 4:] - places[:, :-4])[there]
    course /= abs(course)
    for across in -1.1, 1.1, -0.4, 0.4:
        texels = (at + 1j * across * course).round()
        index = _flat(texels)
        plates.flat[index], marks.flat[index] = CRACK_SLOPE * ((texels - at) / course).imag, depths[:, 2:-2][there]


def _scratches(rng: np.random.Generator, count: int = 420, steps: int = 60) -> tuple[np.ndarray, np.ndarray]:
    """As `_cracks`, but short, nearly straight, and below 0. Seen from close, they are the straw in the mud."""
    angles = rng.uniform(0, 2 * np.pi, (count, 1)) + rng.normal(0, 0.03, (count, steps)).cumsum(1)
    return _walks(rng, angles), -0.5 * _tapered(rng, count, steps, shortest=0.15)


def _pits(rng: np.random.Generator, count: int = 5000, steps: int = 7) -> tuple[np.ndarray, np.ndarray]:
    """Each is a short tangled walk. Most are shallow."""
    depths = 0.25 + 1.5 * rng.random((count, 1)) ** 3
    return _walks(rng, rng.normal(0, 1.3, (count, steps)).cumsum(1)), depths.repeat(steps, 1)


def _walks(rng: np.random.Generator, angles: np.ndarray) -> np.ndarray:
    """Points x + iy, half a texel apart."""
    steps = np.cos(angles, dtype=np.float32) + 1j * np.sin(angles, dtype=np.float32)
    return rng.uniform(0, WALL_SIDE, (len(angles), 2)).view(complex) + 0.5 * steps.cumsum(1)


def _tapered(rng: np.random.Generator, count: int, steps: int, shortest: float) -> np.ndarray:
    along = np.linspace(0, 1, steps) / rng.uniform(shortest, 1, (count, 1))
    return np.sqrt((4 * along * (1 - along)).clip(0)) * rng.uniform(0.6, 1, (count, 1))


def _trace(plane: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    """Add each value to the four texels around its place."""
    first = (places.ravel() - (0.5 + 0.5j)).round()
    x, y = (places.ravel() - first).astype(np.complex64).view(np.float32).reshape(-1, 2).T
    for corner, share in (0, (1 - x) * (1 - y)), (1, x * (1 - y)), (1j, (1 - x) * y), (1 + 1j, x * y):
        np.add.at(plane.ravel(), _flat(first + corner), (share * values.ravel()).astype(np.float32))


def _flat(texels: np.ndarray) -> np.ndarray:
    return (texels.imag.astype(int) & WALL_SIDE - 1) * WALL_SIDE + (texels.real.astype(int) & WALL_SIDE - 1)
