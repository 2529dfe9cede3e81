"""How one frame moved from the one before: patches are matched from coarse to fine, by Lucas-Kanade steps.

A place is a complex number, x + iy, in pixels. Flow points backwards: what is at z now was at z + flow before.
"""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy import float32 as f32

from mogao.color.filters import LUMA
from mogao.kernels.jit import kernel
from mogao.kernels.simd import LANES, load, splat, total
from mogao.kernels.texels import interpolate, within
from mogao.kernels.threads import parallel

PATCH, STEP, _MARGIN = LANES, 8, 16
_NOISE = 2.0  # In squared levels of 255. A patch moves on its own only if that matches better by more than this.


class Motion(NamedTuple):
    """`flow` is complex64, one for each patch. The camera took z to `turn` * z + `shift`.

    `matched` is the share of the detailed patches that were found in the frame before.
    """

    flow: np.ndarray
    turn: complex
    shift: complex
    matched: float


def pyramid(pixels: np.ndarray) -> list[np.ndarray]:
    """uint8 [h, w, 3|4] -> its luma at each halving, with a margin."""
    planes = [torch.from_numpy(pixels[..., :3].astype(f32) @ np.array(LUMA, f32))[None]]
    while min(planes[-1].shape[1:]) >= 3 * PATCH:
        planes.append(F.avg_pool2d(planes[-1], 2))
    return [F.pad(plane, (_MARGIN,) * 4, "replicate")[0].numpy() for plane in planes]


def find_motion(now: list[np.ndarray], before: list[np.ndarray]) -> Motion:
    """Between two pyramids of one size."""
    flow = np.zeros((1, 1), np.complex64)
    for plane, earlier in zip(reversed(now), reversed(before), strict=True):
        rows, columns = (np.arange(max((side - 2 * _MARGIN - PATCH) // STEP + 1, 1)) for side in plane.shape)
        flow = 2 * flow.take((rows - 1).clip(0) // 2, 0, mode="clip").take((columns - 1).clip(0) // 2, 1, mode="clip")
        error, detail = np.empty((2, *flow.shape), f32)
        _search(plane, earlier, flow, error, detail)
    places = (STEP * (columns + 1j * rows[:, None]) + (1 + 1j) * (PATCH - 1) / 2).astype(np.complex64)
    turn, shift = _camera(places.ravel(), flow.ravel(), (detail / (detail + _NOISE + error / 4)).ravel())
    _prefer(now[0], before[0], ((turn - 1) * places + shift).astype(np.complex64), flow, error)
    detail += 0.1  # Flat patches count a little, or a cut to a plain card would pass unseen.
    matched = (detail / (detail + _NOISE + error / 4)).sum() / (detail / (detail + _NOISE)).sum()
    return Motion(flow, turn, shift, float(matched))


def _camera(places: np.ndarray, flow: np.ndarray, weights: np.ndarray) -> tuple[complex, complex]:
    """The turn, zoom and shift that most patches agree on, by least squares that heed the others less and less."""
    weights = weights**2 + f32(1e-6)
    guess = np.median(flow[weights >= weights.mean() * 0.99].view(f32).reshape(-1, 2), 0).view(np.complex64)
    for tolerance in 4, 2, 1, 0.5, 0.25, 0.25:
        heed = weights / (1 + abs(flow - guess) ** 2 / tolerance**2) ** 2
        heed /= heed.sum()
        center, mean = heed @ places, heed @ flow
        arms = places - center
        slope = (heed * arms.conj()) @ (flow - mean) / (heed @ abs(arms) ** 2 + PATCH**2)
        guess = slope * arms + mean
    if abs(guess).max() < 0.03 or weights.sum() < 1:
        return 1, 0
    return 1 + complex(slope), complex(mean - slope * center)


@kernel
def _compare(now: np.ndarray, before: np.ndarray, row: int, column: int, flow: np.complex64) -> tuple[f32, f32, f32]:
    """One patch's mean squared difference, most of a change of light forgiven, and its slope across and down."""
    height, width = now.shape
    top, left = _MARGIN + STEP * row, _MARGIN + STEP * column
    y, x = within(f32(top) + flow.imag, 0, height - PATCH - 1), within(f32(left) + flow.real, 0, width - PATCH - 1)
    down, across, here, there = y - np.floor(y), x - np.floor(x), top * width + left, int(y) * width + int(x)
    sums = squares = slopes_x = slopes_y = moments_x = moments_y = splat(0)
    upper = load(before, there) + across * (load(before, there + 1) - load(before, there))
    for _ in range(PATCH):
        there += width
        lower = load(before, there) + across * (load(before, there + 1) - load(before, there))
        miss = upper + down * (lower - upper) - load(now, here)
        dx, dy = load(now, here + 1) - load(now, here - 1), load(now, here + width) - load(now, here - width)
        sums, squares, slopes_x, slopes_y = sums + miss, squares + miss * miss, slopes_x + dx, slopes_y + dy
        moments_x, moments_y, upper, here = moments_x + dx * miss, moments_y + dy * miss, lower, here + width
    share = f32(1 / PATCH**2)
    mean = share * total(sums)
    return (
        share * total(squares) - f32(0.9) * mean * mean,
        share / f32(2) * total(moments_x - mean * slopes_x),
        share / f32(2) * total(moments_y - mean * slopes_y),
    )


@kernel
def _structure(now: np.ndarray, row: int, column: int) -> tuple[f32, f32, f32]:
    """The covariance of one patch's gradients: xx, xy, yy."""
    width = now.shape[1]
    here = (_MARGIN + STEP * row) * width + _MARGIN + STEP * column
    xx = xy = yy = xs = ys = splat(0)
    for _ in range(PATCH):
        dx, dy = load(now, here + 1) - load(now, here - 1), load(now, here + width) - load(now, here - width)
        xx, xy, yy, xs, ys, here = xx + dx * dx, xy + dx * dy, yy + dy * dy, xs + dx, ys + dy, here + width
    share, x, y = f32(0.25 / PATCH**2), total(xs) / f32(PATCH**2), total(ys) / f32(PATCH**2)
    return share * total(xx - x * xs), share * total(xy - x * ys), share * total(yy - y * ys)


@kernel
def _search(now: np.ndarray, before: np.ndarray, flow: np.ndarray, error: np.ndarray, detail: np.ndarray) -> None:
    """Improve `flow`, from each patch's own guess or a neighbour's. `detail` is the gradients' lesser variance."""
    rows, columns = flow.shape
    for row in range(rows):
        for column in range(columns):
            guess = flow[row, column]
            best = _compare(now, before, row, column, guess)
            for down, across in (-1, 0), (0, -1), (2, 0), (0, 2):
                other = flow[min(max(row + down, 0), rows - 1), min(max(column + across, 0), columns - 1)]
                if abs(other.real - guess.real) + abs(other.imag - guess.imag) > 0.5:
                    tried = _compare(now, before, row, column, other)
                    if tried[0] < best[0]:
                        guess, best = other, tried
            xx, xy, yy = _structure(now, row, column)
            detail[row, column] = max((xx + yy - np.sqrt((xx - yy) ** 2 + f32(4) * xy * xy)) / f32(2), f32(0))
            xx, yy = xx + f32(0.1), yy + f32(0.1)
            for _ in range(6):
                step = np.complex64(complex(yy * best[1] - xy * best[2], xx * best[2] - xy * best[1]))
                step *= f32(1) / (xx * yy - xy * xy)
                tried = _compare(now, before, row, column, guess - step)
                if not tried[0] < best[0]:
                    break
                guess, best = guess - step, tried
                if abs(step.real) + abs(step.imag) < 0.1:
                    break
            flow[row, column], error[row, column] = guess, best[0]


@kernel
def _prefer(now: np.ndarray, before: np.ndarray, camera: np.ndarray, flow: np.ndarray, error: np.ndarray) -> None:
    """Give a patch the camera's flow wherever its own is not clearly better, as in a clear sky."""
    for row in range(flow.shape[0]):
        for column in range(flow.shape[1]):
            if _compare(now, before, row, column, camera[row, column])[0] < 1.7 * error[row, column] + _NOISE:
                flow[row, column] = camera[row, column]


def warp(earlier: np.ndarray, motion: Motion, scale: int = 1) -> np.ndarray:
    """Move float32 [h, w, 4], which is `scale` times smaller than the frame before, to where things are now."""
    out = np.empty_like(earlier)
    parallel(_warp, len(out), earlier, motion.flow, scale, out)
    return out


@kernel
def _warp(first: int, last: int, earlier: np.ndarray, flow: np.ndarray, scale: int, out: np.ndarray) -> None:
    h, w = earlier.shape[:2]
    nodes = (np.arange(max(h, w)) * scale + (scale - PATCH) / 2) / STEP
    work = np.empty((2, w), f32)
    for row in range(first, last):
        node = within(f32(nodes[row]), 0, len(flow) - 1)
        upper, lower = flow[int(node)], flow[min(int(node) + 1, len(flow) - 1)]
        along = (upper + (node - np.floor(node)) * (lower - upper)) * f32(1 / scale)
        for i in range(w):
            node = within(f32(nodes[i]), 0, len(along) - 1)
            left, right, share = along[int(node)], along[min(int(node) + 1, len(along) - 1)], node - np.floor(node)
            work[0, i] = within(f32(row) + left.imag + share * (right.imag - left.imag), 0, h - 1)
            work[1, i] = within(f32(i) + left.real + share * (right.real - left.real), 0, w - 1)
        for i in range(w):
            (y1, dy1, ty1, ky1), (y0, dy0, ty0, ky0) = _cubic(work[0, i], h)
            (x1, dx1, tx1, kx1), (x0, dx0, tx0, kx0) = _cubic(work[1, i], w)
            a = interpolate(earlier, y1 * w + x1, (dy1 * w, dx1), (ty1, tx1))
            b = interpolate(earlier, y1 * w + x0, (dy1 * w, dx0), (ty1, tx0))
            c = interpolate(earlier, y0 * w + x1, (dy0 * w, dx1), (ty0, tx1))
            d = interpolate(earlier, y0 * w + x0, (dy0 * w, dx0), (ty0, tx0))
            for channel in range(4):
                inner, outer = kx1 * a[channel] + kx0 * b[channel], kx1 * c[channel] + kx0 * d[channel]
                out[row, i, channel] = ky1 * inner + ky0 * outer


@kernel
def _cubic(place: f32, length: int) -> tuple[tuple[int, int, f32, f32], tuple[int, int, f32, f32]]:
    """Catmull-Rom as two linear interpolations, of the inner nodes and the outer: (node, step, share, weight).

    Linear interpolation alone would blur what is carried from frame to frame.
    """
    node, t = int(place), place - np.floor(place)
    dip, outer = f32(0.5) * t * (f32(1) - t), max(node - 1, 0)
    share = t * (f32(0.5) + t * (f32(2) - f32(1.5) * t)) / (f32(1) + dip)
    return (
        (node, min(node + 1, length - 1) - node, share, f32(1) + dip),
        (outer, min(node + 2, length - 1) - outer, t, -dip),
    )
