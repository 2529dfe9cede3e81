"""`finish.finish` in one pass over the output, 16 pixels at a time. A pixel depends only on its place, so strips join.

The output is made in blocks of columns, so that the work stays in the cache. For each source, the even and the odd row
of texels that a row of pixels lies between are kept, already stretched to the output's width. Unless the wall has
turned, the next row of pixels needs one new row of texels at most, and in a print it seldom needs any.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from mogao.kernels.jit import kernel
from mogao.kernels.simd import LANES, formula, load, splat, store
from mogao.kernels.texels import interpolate_lanes, store_pixels
from mogao.kernels.threads import parallel
from mogao.render.finish import COARSE, FINE, PATCHES, PLANES, SHELTER, Shape, source_maps
from mogao.render.layers import PLAIN_WEAR, RenderLayers, Surface
from mogao.render.pigments import GRID
from mogao.render.shelter import shelter_texels, skin_of
from mogao.render.wall import UNIT, wall
from mogao.render.weathering import (
    GRAIN,
    Amounts,
    Damage,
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

_BLOCK = 256
# For each 16 pixels, the work has these vectors. A source has 4 of its even row, 4 of its odd row, and the odd's share.
_SOURCE, _ODD, _SHARE = 9, 4, 8
_PLACE, _PAINT, _VECTORS = 5 * _SOURCE, 5 * _SOURCE + 3, 5 * _SOURCE + 8


def finish(
    layers: RenderLayers, size: Shape, rows: range | None = None, dtype: torch.dtype = torch.float32, clamp: bool = True
) -> Tensor:
    """The layers must be at least 2 by 2."""
    rows, zooms = rows or range(size[0]), np.divide(size, layers.planes.shape[2:], dtype=np.float32)
    a, b, c = np.array(source_maps(layers, zooms[1], zooms[0]), np.float32).transpose(2, 0, 1)[..., None]
    x, y = (np.arange(*ends, dtype=np.float32) + 0.5 for ends in ([size[1] + LANES], [rows.start, rows.stop]))
    grid = np.ascontiguousarray(a * x), np.ascontiguousarray(b * y + c), bool(layers.placement.turn.imag)
    out, surfaces = (
        torch.empty(len(layers.planes), len(y), size[1], 3, dtype=dtype, device="cpu"),
        layers.surface.tolist(),
    )
    white, rounding = (1, 0) if dtype.is_floating_point else (torch.iinfo(dtype).max, 0.5)
    limits = (0, 1) if clamp or white > 1 else (-np.inf, np.inf)
    worn = any(Surface(*surface).wear > PLAIN_WEAR for surface in surfaces)
    skins = skin_of(layers).detach().contiguous().numpy() if worn else np.zeros((len(out), 1, 1, 1), np.float32)
    planes, tables = layers.planes.numpy().transpose(0, 2, 3, 1), layers.table.contiguous().numpy()
    for i, pixels in enumerate(out.numpy()):
        amounts = np.array([*surfaces[i], zooms[1], white, rounding, *limits], np.float32)
        drawn = _texels(planes[i]), _texels(shelter_texels(skins[i, 0]))
        parallel(_rows, len(y), *drawn, *wall()[:2], tables[i], *grid, amounts, pixels)
    return out.permute(0, 3, 1, 2)


def _texels(array: np.ndarray) -> tuple[np.ndarray, int, int, int]:
    """[h, w, 4] -> flat texels, the height, the width and a row's stride, so that a crop need not be copied."""
    texel = 4 * array.itemsize
    if array.strides[1:] != (texel, array.itemsize) or array.strides[0] % texel:
        array = array.copy()
    (h, w), stride = array.shape[:2], array.strides[0] // texel
    return np.lib.stride_tricks.as_strided(array, [4 * ((h - 1) * stride + w)], [array.itemsize]), h, w, stride


@formula
def _get(work: np.ndarray, group: int, slot: int) -> Any:
    return load(work, (group * _VECTORS + slot) * LANES)


@formula
def _get_three(work: np.ndarray, group: int, slot: int) -> tuple[Any, Any, Any]:
    return _get(work, group, slot), _get(work, group, slot + 1), _get(work, group, slot + 2)


@formula
def _put(work: np.ndarray, group: int, slot: int, vectors: tuple[Any, ...]) -> None:
    for i in range(len(vectors)):
        store(work, (group * _VECTORS + slot + i) * LANES, vectors[i])


@formula
def _sampled(work: np.ndarray, group: int, source: int) -> tuple[Any, Any, Any, Any]:
    first = source * _SOURCE
    share = _get(work, group, first + _SHARE)
    return (
        _get(work, group, first).lerp(_get(work, group, first + _ODD), share),
        _get(work, group, first + 1).lerp(_get(work, group, first + _ODD + 1), share),
        _get(work, group, first + 2).lerp(_get(work, group, first + _ODD + 2), share),
        _get(work, group, first + 3).lerp(_get(work, group, first + _ODD + 3), share),
    )


@formula
def _wall_at(work: np.ndarray, group: int) -> Wall:
    coarse, fine, patches = _sampled(work, group, COARSE), _sampled(work, group, FINE), _sampled(work, group, PATCHES)
    return Wall(Detail(*coarse), Detail(*fine), Patches(*patches))


@formula
def _advance(work: np.ndarray, held: np.ndarray, source: int, texels: Any, grid: Any, row: int, span: Any) -> None:
    """Bring a source's two rows of texels to this row of pixels. `held` has the numbers of those in the work."""
    (array, height, width, stride), (by_column, by_row, turned), (left, groups) = texels, grid, span
    period, gain = (width - 1, 1 / UNIT) if source >= COARSE else (0, 1.0)
    turns, columns, turned = 1 / period if period else 0.0, by_column.shape[2], turned and period > 0
    for odd in range(2):
        pair = np.floor((by_row[source, 1, row] + np.float32(1 - odd)) * np.float32(0.5))
        if pair == held[source, odd] and not turned:
            if not odd:
                share = splat(abs(by_row[source, 1, row] - (pair + pair)))
                for group in range(groups):
                    _put(work, group, source * _SOURCE + _SHARE, (share,))
            continue
        held[source, odd] = pair
        for group in range(groups):
            at = 2 * source * columns + left + group * LANES
            x, y = load(by_column, at) + by_row[source, 0, row], load(by_column, at + columns) + by_row[source, 1, row]
            line = 2 * ((y + (1 - odd)) * 0.5).floor() + odd
            if not odd:
                _put(work, group, source * _SOURCE + _SHARE, ((y - line).abs(),))
            x = (x - period * (x * turns).floor()).clamp(0, width - 1)
            line = (line - period * (line * turns).floor()).clamp(0, height - 1)
            column = x.floor().clamp(0, width - 2)
            a, b, c, d = interpolate_lanes(array, line, stride, column, (), (x - column,))
            _put(work, group, source * _SOURCE + odd * _ODD, (gain * a, gain * b, gain * c, gain * d))


@formula
def _choose_pigments(work: np.ndarray, groups: int, table: np.ndarray, amounts: Amounts) -> None:
    """Two loops, since the look-ups overlap best when no division stands before them."""
    for group in range(groups):
        red, green, blue, _ = _sampled(work, group, PLANES)
        grain = grain_of(_wall_at(work, group), amounts)
        _put(work, group, _PLACE, table_place(red, green, blue, grain))
        _put(work, group, _PAINT, (red, green, blue, grain))
    for group in range(groups):
        x, y, z = _get_three(work, group, _PLACE)
        i, j, k = x.floor().clamp(0, GRID[0] - 2), y.floor().clamp(0, GRID[1] - 2), z.floor().clamp(0, GRID[2] - 2)
        steps, shares = (GRID[1] * GRID[2], GRID[2]), (x - i, y - j, z - k)
        a, b, c, exposed = interpolate_lanes(table, i * GRID[1] + j, GRID[2], k, steps, shares)
        red, green, blue = _get_three(work, group, _PAINT)
        _put(work, group, _PAINT, (red + a, green + b, blue + c, _get(work, group, _PAINT + 3), exposed))


@kernel
def _rows(
    first: int,
    last: int,
    planes: tuple[np.ndarray, int, int, int],
    shelters: tuple[np.ndarray, int, int, int],
    detail: np.ndarray,
    patches: np.ndarray,
    table: np.ndarray,
    by_column: np.ndarray,
    by_row: np.ndarray,
    turned: bool,
    numbers: np.ndarray,
    out: np.ndarray,
) -> None:
    ink_red, ink_green, ink_blue, plaster_red, plaster_green, plaster_blue, mottle, wear, zoom = numbers[:9]
    (white, rounding, low, high), width, grid = numbers[9:], out.shape[1], (by_column, by_row, turned)
    amounts, worn = amounts_of(splat(mottle), splat(wear), splat(zoom)), wear > PLAIN_WEAR
    tint, zero = splat(plaster_red - plaster_blue), splat(0)
    # What cannot show is not sampled, and stays 0.
    used = np.array([True, worn, worn or mottle > 0, (worn or mottle > 0) and zoom > GRAIN.close_from, worn])
    room, held = np.zeros(_BLOCK * _VECTORS + LANES, np.float32), np.empty((5, 2), np.float32)
    work = room[-(room.ctypes.data // 4) % LANES :]  # No vector then lies across two lines of the cache.
    for left in range(0, width, _BLOCK):
        groups, held[:] = (min(_BLOCK, width - left) + LANES - 1) // LANES, np.nan
        for row in range(first, last):
            for source in PLANES, SHELTER:
                if used[source]:
                    _advance(work, held, source, planes if source == PLANES else shelters, grid, row, (left, groups))
            for source in COARSE, FINE, PATCHES:
                if used[source]:
                    tile = patches if source == PATCHES else detail
                    _advance(work, held, source, (tile, len(tile), len(tile), len(tile)), grid, row, (left, groups))
            _choose_pigments(work, groups, table, amounts)
            for group in range(groups):
                red, green, blue = _get_three(work, group, _PAINT)
                grain, exposed = _get(work, group, _PAINT + 3), _get(work, group, _PAINT + 4)
                line, damage = line_of(_sampled(work, group, PLANES)[3], grain, amounts), Damage(zero, zero, zero, zero)
                if worn:
                    sheltered = _sampled(work, group, SHELTER)[0]
                    damage = damage_of(red, green, line, exposed, sheltered, _wall_at(work, group), amounts)
                colors = (
                    white * colored(red, ink_red, plaster_red, tint, line, grain, damage).clamp(low, high) + rounding,
                    white * colored(green, ink_green, plaster_green, zero, line, grain, damage).clamp(low, high)
                    + rounding,
                    white * colored(blue, ink_blue, plaster_blue, -tint, line, grain, damage).clamp(low, high)
                    + rounding,
                )
                store_pixels(out, row * width + left + group * LANES, width - left - group * LANES, colors)
