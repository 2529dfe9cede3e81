"""The Triton scan. A job is one block of channels over one chunk of one sequence, so a batch of one fills a GPU.

Each direction takes three kernels: find what every chunk adds to the state (or to its gradient), carry that along the
chunks, and sweep every chunk again from its true start. Every offset derives from a 64-bit job number.
"""

# Triton reads a kernel's annotations as types of its own.
# mypy: allow-untyped-defs

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

CHUNK = 32
TILE = 256  # numbers of state in a job: 8 for each thread of one warp
WORKERS = 4096  # in the backward pass, each with room for the states of one chunk


@triton.jit
def _tile(job, length, dim, size, CHUNK: tl.constexpr, DIMS: tl.constexpr, STATES: tl.constexpr):
    """A job's sequence, its chunk's number among all, its first step, its channels and its states."""
    blocks, chunks = tl.cdiv(dim, DIMS), tl.cdiv(length, CHUNK)
    chunk = job // blocks
    return (
        chunk // chunks,
        chunk,
        chunk % chunks * CHUNK,
        job % blocks * DIMS + tl.arange(0, DIMS),
        tl.arange(0, STATES),
    )


@triton.jit
def _token(order, sequence, step, length):
    """The step's row in [batch * length], and whether there is such a step."""
    return sequence * length + tl.load(order + step, step < length, 0), step < length


@triton.jit
def _row(array, row, real, columns, width):
    """Zeros beyond the ends: a step with delta 0 changes nothing."""
    return tl.load(array + row * width + columns, real & (columns < width), 0.0)


@triton.jit
def _hold(x):
    """exp(x) - 1, that over x, and the latter's derivative. Series take over where the closed forms cancel."""
    small = tl.abs(x) < 0.25
    series = 1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720)))))
    series_slope = 1 / 2 + x * (1 / 3 + x * (1 / 8 + x * (1 / 30 + x * (1 / 144))))
    decay, inverse = tl.exp(x), 1 / tl.where(small, 1.0, x)
    hold = tl.where(small, series, (decay - 1) * inverse)
    return tl.where(small, x * series, decay - 1), hold, tl.where(small, series_slope, (decay - hold) * inverse)


@triton.jit
def _advance(h, a, u, delta, b, EXACT: tl.constexpr):
    change, hold, _ = _hold(delta[:, None] * a)
    return h + (change * h + (hold if EXACT else 1.0) * (delta * u)[:, None] * b[None, :])


@triton.jit
def _sweep(
    u, delta, A, B, C, order, states, elapsed, y, length, dim, size,
    CHUNK: tl.constexpr, DIMS: tl.constexpr, STATES: tl.constexpr, FINAL: tl.constexpr, EXACT: tl.constexpr,
):  # fmt: skip
    """Write each chunk's last state from nothing, and its sum of delta; or, if FINAL, y from its true first state."""
    sequence, chunk, first, d, n = _tile(tl.program_id(0).to(tl.int64), length, dim, size, CHUNK, DIMS, STATES)
    at, inside = d[:, None] * size + n[None, :], (d < dim)[:, None] & (n < size)[None, :]
    a, mine = tl.load(A + at, inside, 0.0), states + chunk * dim * size + at
    h = tl.load(mine, inside, 0.0) if FINAL else tl.zeros((DIMS, STATES), tl.float32)
    total = tl.zeros((DIMS,), tl.float32)
    for s in range(CHUNK):
        t, real = _token(order, sequence, first + s, length)
        delta_t = _row(delta, t, real, d, dim)
        h = _advance(h, a, _row(u, t, real, d, dim), delta_t, _row(B, t, real, n, size), EXACT)
        total += delta_t
        if FINAL:
            tl.store(y + t * dim + d, tl.sum(h * _row(C, t, real, n, size)[None, :], 1), real & (d < dim))
    if not FINAL:
        tl.store(mine, h, inside)
        tl.store(elapsed + chunk * dim + d, total, d < dim)


@triton.jit
def _carry(
    A, states, elapsed, start, end, length, dim, size,
    CHUNK: tl.constexpr, DIMS: tl.constexpr, STATES: tl.constexpr, REVERSE: tl.constexpr,
):  # fmt: skip
    """Replace what each chunk adds by the state that enters it. Here a job covers a whole sequence."""
    sequence, _, _, d, n = _tile(tl.program_id(0).to(tl.int64), 1, dim, size, 1, DIMS, STATES)
    at, inside = d[:, None] * size + n[None, :], (d < dim)[:, None] & (n < size)[None, :]
    a, h = tl.load(A + at, inside, 0.0), tl.load(start + sequence * dim * size + at, inside, 0.0)
    chunks = tl.cdiv(length, CHUNK)
    for k in range(chunks):
        chunk = sequence * chunks + (chunks - 1 - k if REVERSE else k)
        mine = states + chunk * dim * size + at
        added = tl.load(mine, inside, 0.0)
        tl.debug_barrier()  # threads may share an element, and must all read it before one writes it
        tl.store(mine, h, inside)
        change, _hold_value, _slope = _hold(_row(elapsed, chunk, True, d, dim)[:, None] * a)
        h += change * h + added
    tl.store(end + sequence * dim * size + at, h, inside)


@triton.jit
def _adjoint(
    delta, A, C, order, dy, dstates, elapsed, length, dim, size,
    CHUNK: tl.constexpr, DIMS: tl.constexpr, STATES: tl.constexpr,
):  # fmt: skip
    """Write what each chunk's own outputs add to the gradient of its first state, and its sum of delta."""
    sequence, chunk, first, d, n = _tile(tl.program_id(0).to(tl.int64), length, dim, size, CHUNK, DIMS, STATES)
    at, inside = d[:, None] * size + n[None, :], (d < dim)[:, None] & (n < size)[None, :]
    a = tl.load(A + at, inside, 0.0)
    dh, total = tl.zeros((DIMS, STATES), tl.float32), tl.zeros((DIMS,), tl.float32)
    for s in range(CHUNK):
        t, real = _token(order, sequence, first + s, length)
        total += _row(delta, t, real, d, dim)
        dh += tl.exp(total[:, None] * a) * _row(dy, t, real, d, dim)[:, None] * _row(C, t, real, n, size)[None, :]
    tl.store(dstates + chunk * dim * size + at, dh, inside)
    tl.store(elapsed + chunk * dim + d, total, d < dim)


@triton.jit
def _gradients(
    u, delta, A, B, C, order, states, dy, dstates, work, du, ddelta, dA, dB, dC, jobs, length, dim, size,
    CHUNK: tl.constexpr, DIMS: tl.constexpr, STATES: tl.constexpr, EXACT: tl.constexpr,
):  # fmt: skip
    """Recompute a chunk's states, then walk back through it. dA is for each chunk, and dB and dC for each block."""
    worker = tl.program_id(0).to(tl.int64)
    blocks = tl.cdiv(dim, DIMS)
    for turn in range(tl.cdiv(jobs - tl.program_id(0), tl.num_programs(0))):
        job = worker + turn * tl.num_programs(0).to(tl.int64)
        sequence, chunk, first, d, n = _tile(job, length, dim, size, CHUNK, DIMS, STATES)
        at, inside = d[:, None] * size + n[None, :], (d < dim)[:, None] & (n < size)[None, :]
        kept = work + (worker * CHUNK * DIMS + tl.arange(0, DIMS)[:, None]) * STATES + n[None, :]
        a, h = tl.load(A + at, inside, 0.0), tl.load(states + chunk * dim * size + at, inside, 0.0)
        for s in range(CHUNK):
            t, real = _token(order, sequence, first + s, length)
            tl.store(kept + s * DIMS * STATES, h)
            h = _advance(h, a, _row(u, t, real, d, dim), _row(delta, t, real, d, dim), _row(B, t, real, n, size), EXACT)
        tl.debug_barrier()
        dh, da = tl.load(dstates + chunk * dim * size + at, inside, 0.0), tl.zeros((DIMS, STATES), tl.float32)
        for s in range(CHUNK - 1, -1, -1):
            t, real = _token(order, sequence, first + s, length)
            u_t, delta_t = _row(u, t, real, d, dim)[:, None], _row(delta, t, real, d, dim)[:, None]
            b, dy_t = _row(B, t, real, n, size)[None, :], _row(dy, t, real, d, dim)[:, None]
            before = tl.load(kept + s * DIMS * STATES)
            change, hold, slope = _hold(delta_t * a)
            dh += dy_t * _row(C, t, real, n, size)[None, :]
            dh_before = dh + dh * change
            if EXACT:
                ddrive, dstep = dh * hold * delta_t, dh_before * (before * a + u_t * b)
                da += delta_t * (dh_before * before + dh * u_t * b * delta_t * slope)
            else:
                ddrive, dstep = dh * delta_t, dh_before * before * a + dh * u_t * b
                da += delta_t * dh_before * before
            tl.store(du + t * dim + d, tl.sum(ddrive * b, 1), real & (d < dim))
            tl.store(ddelta + t * dim + d, tl.sum(dstep, 1), real & (d < dim))
            share = (t * blocks + job % blocks) * size + n
            tl.store(dB + share, tl.sum(ddrive * u_t, 0), real & (n < size))
            tl.store(dC + share, tl.sum(dy_t * h, 0), real & (n < size))
            h, dh = before, dh_before
        tl.store(dA + chunk * dim * size + at, da, inside)
        tl.debug_barrier()


def checkpoint_shape(u: Tensor, A: Tensor, keep: bool) -> tuple[int, ...]:
    batch, length, dim = u.shape
    return batch, (length + CHUNK - 1) // CHUNK if keep else 0, dim, A.shape[1]


def _layout(u: Tensor, A: Tensor) -> tuple[int, dict[str, Any]]:
    """The number of blocks of channels, and the arguments that every kernel ends with."""
    (dim, size), states = A.shape, triton.next_power_of_2(A.shape[1])
    dims = max(TILE // states, 1)
    sizes = {"length": u.shape[1], "dim": dim, "size": size, "CHUNK": CHUNK, "DIMS": dims, "STATES": states}
    return triton.cdiv(dim, dims), sizes | {"num_warps": 1}


def forward(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, state: Tensor, order: Tensor, keep: bool, exact: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """y, the last state and, if `keep`, the checkpoints that `backward` needs."""
    u, delta, A, B, C, state, order = (x.contiguous() for x in (u, delta, A, B, C, state, order))
    (blocks, sizes), states = _layout(u, A), u.new_empty(checkpoint_shape(u, A, True))
    y, last, elapsed = torch.empty_like(u), torch.empty_like(state), u.new_empty(states.shape[:3])
    sweep = _sweep[(len(u) * states.shape[1] * blocks,)]
    with torch.cuda.device_of(u):
        sweep(u, delta, A, B, C, order, states, elapsed, y, **sizes, FINAL=False, EXACT=exact)
        _carry[(len(u) * blocks,)](A, states, elapsed, state, last, **sizes, REVERSE=False)
        sweep(u, delta, A, B, C, order, states, elapsed, y, **sizes, FINAL=True, EXACT=exact)
    return y, last, states if keep else u.new_empty(checkpoint_shape(u, A, False))


def backward(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, order: Tensor,
    checkpoints: Tensor, dy: Tensor, dlast: Tensor, exact: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:  # fmt: skip
    """The gradients of u, delta, A, B, C and the initial state. No sum is atomic, so they repeat exactly."""
    u, delta, A, B, C, order, dy, dlast = (x.contiguous() for x in (u, delta, A, B, C, order, dy, dlast))
    blocks, sizes = _layout(u, A)
    jobs = len(u) * checkpoints.shape[1] * blocks
    du, ddelta, dA, dstates, dstate = map(torch.empty_like, (u, u, checkpoints, checkpoints, dlast))
    dB, dC = (u.new_empty(*u.shape[:2], blocks, A.shape[1]) for _ in range(2))
    elapsed = u.new_empty(checkpoints.shape[:3])
    work = u.new_empty(min(jobs, WORKERS), CHUNK, sizes["DIMS"], sizes["STATES"])
    with torch.cuda.device_of(u):
        _adjoint[(jobs,)](delta, A, C, order, dy, dstates, elapsed, **sizes)
        _carry[(len(u) * blocks,)](A, dstates, elapsed, dlast, dstate, **sizes, REVERSE=True)
        inputs = u, delta, A, B, C, order, checkpoints, dy, dstates
        _gradients[(len(work),)](*inputs, work, du, ddelta, dA, dB, dC, jobs, **sizes, EXACT=exact)
    return du, ddelta, dA.sum((0, 1)), dB.sum(2), dC.sum(2), dstate
