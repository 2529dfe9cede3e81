"""The scan with the signature, layout and numbers of mamba_ssm's `selective_scan_fn`.

h_t = exp(delta_t A) h_{t-1} + delta_t B_t u_t          out_t = (C_t . h_t + D u_t) silu(z_t)
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.errors import MogaoError
from mogao.scan.dispatch import check_ranks, checked, run_scan
from mogao.scan.orders import raster


def selective_scan_fn(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Tensor | None = None,
    z: Tensor | None = None,
    delta_bias: Tensor | None = None,
    delta_softplus: bool = False,
    return_last_state: bool = False,
) -> Any:
    """Return the output, which has u's shape and dtype, and with `return_last_state` the last state too.

    u, delta, z: [batch, dim, length]   A: [dim, state]   D, delta_bias: [dim]   the last state: [batch, dim, state]
    B, C: [batch, state, length], or [batch, groups, state, length], or [dim, state] if they do not vary
    """
    check_ranks(u=(u, "batch, dim, length"), A=(A, "dim, state"))
    dtype, dim = u.dtype, u.shape[1]
    optional = {"D": (D, (dim,)), "z": (z, u.shape), "delta_bias": (delta_bias, (dim,))}
    given = {name: (x, shape) for name, (x, shape) in optional.items() if x is not None}
    u, delta, A, B, C, *others = checked(
        u=(u, u.shape),
        delta=(delta, u.shape),
        A=(A, (dim, A.shape[1])),
        B=(B, _proper_shape("B", B, u, A)),
        C=(C, _proper_shape("C", C, u, A)),
        **given,
    )
    D, z, delta_bias = map(dict(zip(given, others, strict=True)).get, optional)

    if delta_bias is not None:
        delta = delta + delta_bias[:, None]
    if delta_softplus:
        delta = F.softplus(delta)
    out, last = (_scan_each_state if 2 in (B.ndim, C.ndim) else _scan_groups)(u, delta, A, B, C)
    if D is not None:
        out = torch.addcmul(out, u, D[:, None])
    if z is not None:
        out = out * F.silu(z)
    return (out.to(dtype), last) if return_last_state else out.to(dtype)


def _proper_shape(name: str, x: Tensor, u: Tensor, A: Tensor) -> tuple[int, ...]:
    """Of B or C, given its number of axes."""
    (batch, dim, length), size, rank = u.shape, A.shape[1], getattr(x, "ndim", 3)
    if rank != 4:
        return (dim, size) if rank == 2 else (batch, size, length)
    if not x.shape[1] or dim % x.shape[1]:
        raise MogaoError(f"{name} has {x.shape[1]} groups, which cannot share {dim} channels evenly")
    return batch, x.shape[1], size, length


def _scan_groups(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor) -> tuple[Tensor, Tensor]:
    """One scan for each group of channels that share their B and C."""
    B, C = (x[:, None] if x.ndim == 3 else x for x in (B, C))
    groups = B.shape[1] if B.shape[1] == C.shape[1] else math.lcm(B.shape[1], C.shape[1])
    B, C = (x if x.shape[1] == groups else x.repeat_interleave(groups // x.shape[1], 1) for x in (B, C))
    shape = groups, len(A) // groups
    u, delta, B, C = map(_transposed, (u.unflatten(1, shape), delta.unflatten(1, shape), B, C))
    state, order = A.new_zeros(u.shape[1], shape[1], A.shape[1]), raster(1, u.shape[2], device=u.device)
    inputs = zip(*map(_unstacked, (u, delta, A.unflatten(0, shape), B, C)), strict=True)
    ys, lasts = zip(*(run_scan(*group, state, order, exact=False) for group in inputs), strict=True)
    return _transposed(ys[0][None] if groups == 1 else torch.stack(ys)).flatten(1, 2), torch.cat(lasts, 1)


def _scan_each_state(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor) -> tuple[Tensor, Tensor]:
    """A fixed B or C differs by channel, which the kernels' cannot. It scales each state's part of the output."""
    ones = u.new_ones(u.shape[0], A.shape[1], u.shape[2])
    (fixed_B, B), (fixed_C, C) = ((x, ones) if x.ndim == 2 else (torch.ones_like(A), x) for x in (B, C))
    out, lasts = u.new_zeros(u.shape), [u.new_zeros(*u.shape[:2], 0)]
    for n in range(A.shape[1]):
        part, last = _scan_groups(u, delta, A[:, [n]], B[..., [n], :], C[..., [n], :])
        out = out + part * (fixed_B * fixed_C)[:, [n]]
        lasts.append(last)
    return out, torch.cat(lasts, 2) * fixed_B


def _unstacked(x: Tensor) -> Sequence[Tensor]:
    return [x.squeeze(0)] if len(x) == 1 else x.unbind()  # Unbinding copies the gradient.


def _transposed(x: Tensor) -> Tensor:
    """[batch, groups, channels, length] <-> [groups, batch, length, channels], contiguous."""
    view = x.permute(1, 0, 3, 2)
    if view.is_contiguous() or not x.is_cpu or x.dtype != torch.float32 or torch.compiler.is_compiling():
        return view.contiguous()
    from mogao.scan.transpose import Transpose  # Numba is loaded only for a CPU.

    return Transpose.apply(x)
