"""Compositing layers over a picture through masks. Recolouring uses this too, so it does not import PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mogao.kernels.jit import kernel

Layer = TypeVar("Layer")


def composite(
    original: np.ndarray | None,
    layers: Sequence[Layer],
    weights: Sequence[ArrayLike],
    render: Callable[[Layer], np.ndarray],
    strength: float = 1.0,
    convert: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> np.ndarray:
    """Mix each layer's pixels into `original`, [rows, width, 3|4], by the share of it that is visible.

    Later layers are on top. Each has a weight from 0 to 1, a number or [rows, width]. `render(layer)` gives
    [rows, width, 3|4] on the scale of `original`. It is not called for a hidden layer, and only one result is held at
    a time. `convert` takes the mixed layers into the colour space of `original`. Alpha passes through.
    `original` may be None if the layers cover it wholly.
    """
    mixed: np.ndarray | None = None
    covered: Any = 0.0
    for layer, share in visible_shares(layers, weights) if strength else ():
        if share.any():
            covered = covered + share
            mixed = render(layer) if mixed is None else _lay(mixed, render(layer), share / np.maximum(covered, 1e-9))
    if mixed is None:
        return np.array(original)
    return convert(mixed) if original is None else _lay(original, convert(mixed), strength * covered)


def visible_shares(layers: Sequence[Layer], weights: Sequence[ArrayLike]) -> Iterator[tuple[Layer, np.ndarray]]:
    """Each layer with its visible share, from the top down. Neighbours that are the same object count as one layer.

    A layer takes what those above it leave, so soft masks that add up to 1 let none of the original through.
    """
    left: Any = np.float32(1)
    for _, group in groupby(reversed(range(len(layers))), lambda number: id(layers[number])):
        numbers = list(group)
        share = np.minimum(reduce(np.add, (np.asarray(weights[number], np.float32) for number in numbers)), left)
        left = left - share
        yield layers[numbers[0]], share


def _lay(original: np.ndarray, painted: np.ndarray, weight: float | np.ndarray) -> np.ndarray:
    """original + weight * (painted - original), exact where the weight is 0 or 1.

    `original` is [rows, width, 3|4], and its alpha passes through. `painted` is [rows, width, 3|4] on the same
    scale. `weight` is a number or [rows, width]. The result has the type of `original`, and may be `painted` itself.
    """
    if np.ndim(weight) == 0 and weight == 1 and original.shape[2] == painted.shape[2] == 3:
        return painted.astype(original.dtype, copy=False)
    if painted.shape[:2] != original.shape[:2] or min(painted.shape[2], original.shape[2]) < 3:
        raise ValueError(f"cannot lay {painted.shape} on {original.shape}")
    out = np.array(original, order="C")
    paint = np.ascontiguousarray(painted).view()
    paint.flags.writeable = False  # One compiled version then serves read-only and writable arrays.
    weights = np.broadcast_to(np.asarray(weight, np.float32), out.shape[:2])
    _lay_pixels(out, paint, weights, np.float32(0 if out.dtype.kind == "f" else 0.5))
    return out


@kernel
def _lay_pixels(out: np.ndarray, painted: np.ndarray, weights: np.ndarray, rounding: np.float32) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            weight = weights[y, x]
            if weight != 0:
                for channel in range(3):
                    kept = (np.float32(1) - weight) * out[y, x, channel]
                    out[y, x, channel] = kept + weight * painted[y, x, channel] + rounding
