"""The fused CPU scan. One vector holds 16 channels, and no state is stored for each token.

With e = exp(delta A) - 1 and g = B u / A, the zero-order hold is  h += e (h + g).
Unless `exact`, the step is Mamba's,  h += e h + delta B u.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from mogao.kernels.jit import kernel
from mogao.kernels.simd import LANES, absolute, exp2m1, load, prefetch, splat, store, total, where_less
from mogao.kernels.threads import parallel
from mogao.scan.reference import LEAST_RATE

CHUNK = 32  # the backward pass recomputes this many steps from each checkpoint
AHEAD = 12  # tokens are fetched this many steps early, as the CPU cannot guess an order
LOG2E = 1 / math.log(2)
FLUSH = 1e-25  # adding and subtracting it zeroes a dying state before it becomes denormal, and slow

Array = np.ndarray


@kernel
def _advance(h: Any, e: Any, u: Any, delta: Any, inverse_a: Any, b: np.float32, exact: bool) -> Any:
    return h + e * (h + u * inverse_a * b) if exact else h + (e * h + delta * u * b)


@kernel
def _forward(
    first: int, last: int, u: Array, delta: Array, A: Array, B: Array, C: Array, order: Array,
    exact: bool, state: Array, y: Array, checkpoints: Array,
) -> None:  # fmt: skip
    """A job is one group of 16 channels of one sequence. `state` is updated in place."""
    _, length, dim = u.shape
    groups, size = dim // LANES, A.shape[1]
    row = size * LANES
    rate, inverse, h = 0, row, 2 * row
    table = np.empty(3 * row, np.float32)  # private, so that threads share no cache line
    for job in range(first, last):
        i, group = job // groups, job % groups
        base = i * length * dim + group * LANES
        for k in range(0, row, LANES):
            store(table, rate + k, load(A, group * row + k) * LOG2E)
            store(table, inverse + k, 1 / load(A, group * row + k))
            store(table, h + k, load(state, job * row + k))
        for step in range(length):
            if step % CHUNK == 0:
                for k in range(0, row, LANES):
                    store(table, h + k, load(table, h + k) + FLUSH - FLUSH)
                    if checkpoints.size:
                        store(checkpoints, (job * checkpoints.shape[2] + step // CHUNK) * row + k, load(table, h + k))
            if step + AHEAD < length:
                t = order[step + AHEAD]
                prefetch(u, base + t * dim)
                prefetch(delta, base + t * dim)
                prefetch(y, base + t * dim)
                prefetch(B, (i * length + t) * size)
                prefetch(C, (i * length + t) * size)
            t = order[step]
            u_t, delta_t, y_t = load(u, base + t * dim), load(delta, base + t * dim), splat(0)
            for n in range(size):
                k = n * LANES
                e_t = exp2m1(delta_t * load(table, rate + k))
                h_t = _advance(load(table, h + k), e_t, u_t, delta_t, load(table, inverse + k), B[i, t, n], exact)
                store(table, h + k, h_t)
                y_t += h_t * C[i, t, n]
            store(y, base + t * dim, y_t)
        for k in range(0, row, LANES):
            store(state, job * row + k, load(table, h + k))


@kernel
def _backward(
    first: int, last: int, u: Array, delta: Array, A: Array, B: Array, C: Array, order: Array, exact: bool,
    checkpoints: Array, dy: Array, dstate: Array, du: Array, ddelta: Array, dA: Array, dB: Array, dC: Array,
) -> None:  # fmt: skip
    """A job is one share of the groups of one sequence, with its own dB and dC. `dstate` is updated in place."""
    _, length, dim = u.shape
    groups, size, shares, chunks = dim // LANES, A.shape[1], dB.shape[1], checkpoints.shape[2]
    row = size * LANES
    # Each step of a chunk keeps, for each n: the state before it, e, and the lanes' sums towards dB and dC.
    h, e, sum_B, sum_C, stride = 0, LANES, 2 * LANES, 3 * LANES, 4 * row + LANES
    work = np.zeros((CHUNK + 2) * stride + LANES, np.float32)
    work = work[LANES - np.int64(work.ctypes.data) // 4 % LANES :]  # starts on a cache line
    rate, inverse = (CHUNK + 1) * stride, (CHUNK + 1) * stride + row
    for job in range(first, last):
        i, share = job // shares, job % shares
        for chunk in range(chunks - 1, -1, -1):
            start = chunk * CHUNK
            steps = min(CHUNK, length - start)
            for group in range(groups * share // shares, groups * (share + 1) // shares):
                base, mine = i * length * dim + group * LANES, (i * groups + group) * row
                for k in range(0, row, LANES):
                    store(work, rate + k, load(A, group * row + k) * LOG2E)
                    store(work, inverse + k, 1 / load(A, group * row + k))
                    store(work, 4 * k + h, load(checkpoints, mine * chunks + chunk * row + k))
                    store(dstate, mine + k, load(dstate, mine + k) + FLUSH - FLUSH)
                for s in range(steps):
                    t = order[start + s]
                    u_t, delta_t = load(u, base + t * dim), load(delta, base + t * dim)
                    prefetch(dy, base + t * dim)
                    prefetch(du, base + t * dim)
                    prefetch(ddelta, base + t * dim)
                    prefetch(u, base + t * dim + LANES)
                    prefetch(delta, base + t * dim + LANES)
                    for n in range(size):
                        k = n * LANES
                        here = s * stride + 4 * k
                        h_t, e_t = load(work, here + h), exp2m1(delta_t * load(work, rate + k))
                        store(work, here + e, e_t)
                        h_t = _advance(h_t, e_t, u_t, delta_t, load(work, inverse + k), B[i, t, n], exact)
                        store(work, here + stride + h, h_t)
                for s in range(steps - 1, -1, -1):
                    t = order[start + s]
                    at = base + t * dim
                    u_t, delta_t, dy_t, du_t, ddelta_t = load(u, at), load(delta, at), load(dy, at), splat(0), splat(0)
                    squared = delta_t * delta_t
                    for n in range(size):
                        k = n * LANES
                        here = s * stride + 4 * k
                        a, inverse_a, e_t = load(A, group * row + k), load(work, inverse + k), load(work, here + e)
                        before, b = load(work, here + h), splat(B[i, t, n])
                        dh = load(dstate, mine + k) + dy_t * C[i, t, n]
                        dh_before, drive = dh + dh * e_t, u_t * b
                        da = load(dA, mine + k) + dh_before * before * delta_t
                        if exact:
                            # The slope is d gain / d A. Its closed form cancels near x = 0, where a series takes over.
                            gain, x = e_t * inverse_a, delta_t * a
                            series = squared * (1 / 2 + x * (1 / 3 + x * (1 / 8)))
                            slope = where_less(absolute(x), 0.03, series, (delta_t + delta_t * e_t - gain) * inverse_a)
                            da += dh * drive * slope
                            ddelta_t += dh_before * (before * a + drive)
                        else:
                            gain = delta_t
                            ddelta_t += dh_before * before * a + dh * drive
                        store(dA, mine + k, da)
                        ddrive = dh * gain
                        du_t += ddrive * b
                        store(work, here + sum_B, load(work, here + sum_B) + ddrive * u_t)
                        store(work, here + sum_C, load(work, here + sum_C) + dy_t * load(work, here + stride + h))
                        store(dstate, mine + k, dh_before)
                    store(du, at, du_t)
                    store(ddelta, at, ddelta_t)
            for s in range(steps):
                for n in range(size):
                    t, here = order[start + s], s * stride + 4 * n * LANES
                    dB[i, share, t, n] = total(load(work, here + sum_B))
                    dC[i, share, t, n] = total(load(work, here + sum_C))
                    store(work, here + sum_B, splat(0))
                    store(work, here + sum_C, splat(0))


def _array(x: Tensor) -> Array:
    return x.contiguous().numpy(force=True)


def _tokens(x: Tensor) -> Array:
    """[batch, length, dim], with dim padded to whole vectors."""
    spare = -x.shape[-1] % LANES
    return _array(pad(x, (0, spare)) if spare else x)


def _to_lanes(x: Tensor) -> Array:
    """[..., dim, state] -> a fresh [..., groups, state, LANES]"""
    spare = -x.shape[-2] % LANES
    array = _array(pad(x, (0, 0, 0, spare)) if spare else x)
    return array.reshape(*x.shape[:-2], -1, LANES, x.shape[-1]).swapaxes(-1, -2).copy()


def _from_lanes(x: Array, dim: int) -> Tensor:
    return torch.from_numpy(x.swapaxes(-1, -2).reshape(*x.shape[:-3], -1, x.shape[-2])[..., :dim, :].copy())


def _inputs(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, order: Tensor) -> tuple[Array, ...]:
    rates = _to_lanes(A)
    rates[np.abs(rates) < LEAST_RATE] = -LEAST_RATE
    return _tokens(u), _tokens(delta), rates, _array(B), _array(C), _array(order)


def _trimmed(x: Tensor, dim: int) -> Tensor:
    return x if x.shape[-1] == dim else x[..., :dim].clone(memory_format=torch.contiguous_format)


def checkpoint_shape(u: Tensor, A: Tensor, keep: bool) -> tuple[int, ...]:
    batch, length, dim = u.shape
    return batch, (dim + LANES - 1) // LANES, (length + CHUNK - 1) // CHUNK if keep else 0, A.shape[1], LANES


def forward(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, state: Tensor, order: Tensor, keep: bool, exact: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """y, the last state and, if `keep`, the checkpoints that `backward` needs."""
    inputs, h = _inputs(u, delta, A, B, C, order), _to_lanes(state)
    y, checkpoints = u.new_empty(inputs[0].shape), u.new_empty(checkpoint_shape(u, A, keep))
    parallel(_forward, h.shape[0] * h.shape[1], *inputs, exact, h, y.numpy(), checkpoints.numpy())
    return _trimmed(y, len(A)), _from_lanes(h, len(A)), checkpoints


def backward(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, order: Tensor,
    checkpoints: Tensor, dy: Tensor, dlast: Tensor, exact: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:  # fmt: skip
    """The gradients of u, delta, A, B, C and the initial state."""
    inputs, dstate, dim = _inputs(u, delta, A, B, C, order), _to_lanes(dlast), len(A)
    batch, groups = dstate.shape[:2]
    shares = min(groups, -(-torch.get_num_threads() // batch))
    du, ddelta = (u.new_empty(inputs[0].shape) for _ in range(2))
    dB, dC = (u.new_empty(batch, shares, *B.shape[1:]) for _ in range(2))
    dA = np.zeros_like(dstate)
    outputs = du.numpy(), ddelta.numpy(), dA, dB.numpy(), dC.numpy()
    parallel(_backward, batch * shares, *inputs, exact, _array(checkpoints), _tokens(dy), dstate, *outputs)
    du, ddelta = _trimmed(du, dim), _trimmed(ddelta, dim)
    return du, ddelta, _from_lanes(dA.sum(0), dim), dB.sum(1), dC.sum(1), _from_lanes(dstate, dim)
