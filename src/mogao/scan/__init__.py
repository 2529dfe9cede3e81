"""The selective scan, with an exact zero-order hold (Dh-Mamba, Eq 1-2).

    h_t = exp(delta_t A) h_{t-1} + (exp(delta_t A) - 1) / A * B_t u_t          y_t = C_t . h_t

batch: sequences    length: tokens in each    dim: channels    state: numbers that each channel remembers
"""

import torch
from torch import Tensor

from mogao.errors import MogaoError
from mogao.scan import fused, portable
from mogao.scan.orders import check_permutation, raster

__all__ = ["selective_scan"]


def selective_scan(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    initial_state: Tensor | None = None,
    order: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Return y and the last state.

    u, delta, y: [batch, length, dim]   A: [dim, state]   B, C: [batch, length, state]   states: [batch, dim, state]

    `order` lists the tokens in visiting order; each y stays at its own token's place. y has u's dtype.
    The state is float32, or float64 if any input is.
    """
    inputs = _checked(u, delta, A, B, C, initial_state)
    dtype = torch.float64 if any(x.dtype == torch.float64 for x in inputs) else torch.float32
    inputs = [x.to(dtype) for x in inputs]
    order = _checked_order(order, u)
    if 0 in (*u.shape, *A.shape):
        return u * 0, inputs[-1].clone()
    if fused.serves(inputs[0]):
        y, last = fused.scan(*inputs, order)  # type: ignore[call-arg]
    else:
        if not torch.compiler.is_compiling():
            check_permutation(order)
        y, last = portable.scan(*inputs, order)  # type: ignore[call-arg]
    return y.to(u.dtype), last


def _checked(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, state: Tensor | None) -> list[Tensor]:
    for name, x, rank, axes in (("u", u, 3, "[batch, length, dim]"), ("A", A, 2, "[dim, state]")):
        if not isinstance(x, Tensor) or x.ndim != rank:
            raise MogaoError(f"{name} must be a tensor of shape {axes}")
    (batch, length, dim), size = u.shape, A.shape[1]
    expected = (
        ("u", u, (batch, length, dim)),
        ("delta", delta, (batch, length, dim)),
        ("A", A, (dim, size)),
        ("B", B, (batch, length, size)),
        ("C", C, (batch, length, size)),
        ("initial_state", u.new_zeros(batch, dim, size) if state is None else state, (batch, dim, size)),
    )
    for name, x, shape in expected:
        if not isinstance(x, Tensor) or not x.is_floating_point():
            raise MogaoError(f"{name} must be a floating-point tensor")
        if x.shape != shape:
            raise MogaoError(f"{name} has shape {list(x.shape)}, but u and A call for {list(shape)}")
        if x.device != u.device:
            raise MogaoError(f"{name} is on {x.device}, but u is on {u.device}")
    return [x for _, x, _ in expected]


def _checked_order(order: Tensor | None, u: Tensor) -> Tensor:
    length = u.shape[1]
    if order is None:
        return raster(1, length, device=u.device)
    if not isinstance(order, Tensor) or order.dtype not in (torch.int32, torch.int64) or order.shape != (length,):
        raise MogaoError(f"order must be an int32 or int64 tensor of shape [{length}]")
    return order.to(u.device, torch.int64)
