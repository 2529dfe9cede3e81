"""Make a lookup table one-to-one, and keep light and dark in order, by moving its nodes a little."""

from functools import partial

import numpy as np

from mogao.color.lut import identity
from mogao.kernels.jit import kernel

_MIN_THICKNESS = 2e-4  # of a tetrahedron, in cells: rounding to a .cube file's decimals cannot turn it over
_MIN_SLOPE = 0.01  # of lightness

# The six tetrahedra of a cell, as the order in which each steps along the axes, and which way round each is.
_AXES = np.array([(0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1), (2, 1, 0), (1, 0, 2)])
_ORIENTATIONS = np.array([1, 1, 1, -1, -1, -1])


def make_injective(table: np.ndarray, luminance: np.ndarray, ramps: int) -> tuple[np.ndarray, float]:
    """Change a table so that no tetrahedron of it is flat or inside out, and so that lightness rises along ramps.

    `luminance` holds the three primaries' shares of white. `ramps` counts the kinds of ramp to mend, of these: every
    channel alike, from black to a colour, from a colour to white. The first always comes right. The others may not
    among the most vivid colours. Where small moves are not enough, the whole change is weakened until they are.
    If the table keeps greys grey, so does the result. Returns the table, and the share of the change that it keeps.
    """
    size, luminance = len(table), np.maximum(luminance, 0)
    greys = bool(np.ptp(np.einsum("iiic->ic", table), axis=1).max() < 1e-5)
    for share in 1, 0.97, 0.93, 0.85, 0.7, 0.5, 0.25:
        nodes = (share * table + (1 - share) * identity(size)).reshape(-1, 3) * (size - 1)
        relax = partial(_relax, nodes, size, luminance, greys)
        if relax(ramps, 100) or relax(min(ramps, 1), 600):
            return nodes.reshape(table.shape) / (size - 1), share
    return identity(size), 0


@kernel
def _relax(nodes: np.ndarray, size: int, luminance: np.ndarray, greys: bool, ramps: int, sweeps: int) -> bool:
    """Mend each fault in turn by the least move, until a sweep finds none. `nodes` run from 0 to size - 1."""
    strides, last = np.array([size * size, size, 1]), size - 1
    dirty = np.ones((size + 1, size + 1, size + 1), np.bool_)  # the cells, with a border
    corners, slopes, place = np.empty(4, np.int64), np.empty((4, 3)), np.empty(3)
    for _ in range(sweeps):
        converged = True
        for red, green, blue in np.ndindex(last, last, last):
            if not dirty[red + 1, green + 1, blue + 1]:
                continue
            dirty[red + 1, green + 1, blue + 1] = False
            for tetrahedron in range(6):
                corners[0] = (red * size + green) * size + blue
                place[0], place[1], place[2] = red, green, blue
                for step in range(3):
                    axis = _AXES[tetrahedron, step]
                    corners[step + 1] = corners[step] + strides[axis]
                    place[axis] += (3 - step) / 4
                for check in range(1 + ramps):
                    if check == 0:
                        found = _volume(nodes, corners, _ORIENTATIONS[tetrahedron], slopes)
                        least = _MIN_THICKNESS * np.sqrt(_squared_length(slopes))
                    else:
                        found = _rise(nodes, corners, tetrahedron, place, check, last, luminance, slopes)
                        least = _MIN_SLOPE
                    if found < least:
                        for corner in range(4):
                            if greys and corners[corner] % (size * size + size + 1) == 0:
                                slopes[corner] = slopes[corner].mean()  # A grey node moves only along the grey axis.
                        # Overshooting leaves room, so that the neighbours' repairs do not undo this one.
                        _move(nodes, corners, slopes, 1.7 * (2 * least - found) / _squared_length(slopes), last)
                        dirty[red : red + 3, green : green + 3, blue : blue + 3] = True
                        converged = False
        if converged:
            return True
    return False


@kernel
def _move(nodes: np.ndarray, corners: np.ndarray, slopes: np.ndarray, amount: float, last: int) -> None:
    for corner, c in np.ndindex(4, 3):
        nodes[corners[corner], c] = min(max(nodes[corners[corner], c] + amount * slopes[corner, c], 0), last)


@kernel
def _squared_length(slopes: np.ndarray) -> float:
    total = 1e-24
    for slope in slopes.flat:
        total += slope * slope
    return total


@kernel
def _volume(nodes: np.ndarray, corners: np.ndarray, orientation: int, slopes: np.ndarray) -> float:
    """Six times a tetrahedron's signed volume. Its gradient at each corner goes into `slopes`."""
    origin, volume = corners[0], 0.0
    for c in range(3):
        d, e = (c + 1) % 3, (c + 2) % 3
        for edge in range(3):
            p, q = corners[1 + (edge + 1) % 3], corners[1 + (edge + 2) % 3]
            cross = (nodes[p, d] - nodes[origin, d]) * (nodes[q, e] - nodes[origin, e])
            cross -= (nodes[p, e] - nodes[origin, e]) * (nodes[q, d] - nodes[origin, d])
            slopes[1 + edge, c] = orientation * cross
        slopes[0, c] = -slopes[1, c] - slopes[2, c] - slopes[3, c]
        volume += slopes[1, c] * (nodes[corners[1], c] - nodes[origin, c])
    return volume


@kernel
def _rise(
    nodes: np.ndarray,
    corners: np.ndarray,
    tetrahedron: int,
    place: np.ndarray,
    ramp: int,
    last: int,
    luminance: np.ndarray,
    slopes: np.ndarray,
) -> float:
    """How fast lightness rises along one kind of ramp through `place`. Its gradient goes into `slopes`."""
    rise = before = length = 0.0
    for corner in range(4):
        after = 0.0  # the ramp's direction along the edge that leaves this corner
        if corner < 3:
            axis = _AXES[tetrahedron, corner]
            after = 1.0 if ramp == 1 else place[axis] if ramp == 2 else last - place[axis]
            length += luminance[axis] * after
        node, squared = corners[corner], 1e-9
        for c in range(3):
            squared += luminance[c] * nodes[node, c] ** 2  # A gamma of 2 orders colours nearly as L* does.
        lightness = np.sqrt(squared)
        rise += (before - after) * lightness
        for c in range(3):
            slopes[corner, c] = (before - after) * luminance[c] * (nodes[node, c] + 1e-4) / lightness
        before = after
    slopes /= length
    return rise / length
