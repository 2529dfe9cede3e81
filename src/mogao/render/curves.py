"""The borders of fields as closed cubic Bézier curves."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from contourpy import FillType, contour_generator


class Tracing(NamedTuple):
    """Lengths are in pixels of the drawing."""

    tolerance: float = 0.25  # the farthest that a curve may stray from the border
    least_area: float = 3.0  # of a shape or a hole
    bleed: int = 2  # Shapes run this far over the picture's edge.
    trap: float = 4.0  # A pigment goes on under later ones until their field is this many times its own.


TRACING = Tracing()

Outline = list[np.ndarray]
"""A shape's outer ring, and then its holes. A ring is [1 + 3 * curves, (x, y)]: its start, then each curve's points."""


def trapped(fields: np.ndarray) -> Iterator[np.ndarray]:
    """The fields of a `Separation`, [count, h, w] -> for each in turn, a field that is above 0 where it is laid.

    Each spreads a little under those that are laid later, as in a printer's trap, so no gap can open between them.
    """
    earlier, onward = np.zeros_like(fields[0]), np.maximum.accumulate(fields[::-1])[::-1]
    for field, rest, later in zip(fields, onward, [*onward[1:], earlier], strict=True):
        yield np.minimum(rest - earlier, TRACING.trap * field - later)
        earlier = np.maximum(earlier, field)


def trace(field: np.ndarray, tolerance: float = TRACING.tolerance) -> list[Outline]:
    """The shapes in which `field`, [h, w], is above 0. The picture runs from (0, 0) to (w, h)."""
    padded = np.pad(field, TRACING.bleed, "edge")
    contours = contour_generator(z=padded, fill_type=FillType.ChunkCombinedOffsetOffset, quad_as_tri=True)
    (points,), (starts,), (shapes,) = contours.filled(0, np.inf)  # type: ignore[misc]
    if points is None or starts is None or shapes is None:
        return []
    points, starts = points + (0.5 - TRACING.bleed), starts.astype(int)
    swept = np.append(0, np.cumsum(points[:-1, 0] * points[1:, 1] - points[1:, 0] * points[:-1, 1]) / 2)
    is_kept = np.abs(swept[starts[1:] - 1] - swept[starts[:-1]]) >= TRACING.least_area
    rings = _fitted(points, starts, tolerance)
    return [[rings[i] for i in range(*ends) if is_kept[i]] for ends in pairwise(shapes) if is_kept[ends[0]]]


def _fitted(points: np.ndarray, starts: np.ndarray, tolerance: float) -> list[np.ndarray]:
    """Hermite curves through as few of the points as will do, for all rings at once. A ring ends on its first point."""
    steps = np.diff(points, axis=0)
    along = np.append(0, np.cumsum(np.hypot(*steps.T) + 1e-9))
    ring = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    first, last = starts[:-1], starts[1:] - 1
    origin, around = along[first][ring], (along[last] - along[first])[ring]

    def moved(distance: float) -> np.ndarray:
        places = origin + (along - origin + distance) % around
        return np.stack([np.interp(places, along, axis) for axis in points.T], 1)

    tangents = (moved(1) - moved(-1)) / 2

    def curves(knots: np.ndarray) -> np.ndarray:
        a, b = knots[:-1], knots[1:]
        reach = (along[b] - along[a])[:, None] / 3
        return np.stack([points[a], points[a] + reach * tangents[a], points[b] - reach * tangents[b], points[b]])

    is_knot = np.zeros(len(points), bool)
    is_knot[first] = is_knot[last] = True
    while True:
        knots = np.flatnonzero(is_knot)
        curve = np.minimum(np.cumsum(is_knot) - 1, len(knots) - 2)
        t = ((along - along[knots[curve]]) / np.diff(along[knots])[curve])[:, None]
        a, b, c, d = curves(knots)[:, curve]
        error = np.hypot(*((1 - t) ** 2 * ((1 - t) * a + 3 * t * b) + t**2 * (3 * (1 - t) * c + t * d) - points).T)
        is_worst = (error > tolerance) & (error == np.maximum.reduceat(error, knots[:-1])[curve]) & ~is_knot
        if not is_worst.any():
            break
        is_knot |= is_worst
    path = np.concatenate([points[:1], curves(knots)[1:].transpose(1, 0, 2).reshape(-1, 2)])
    return [path[3 * a : 3 * b + 1] for a, b in np.searchsorted(knots, [first, last]).T]
