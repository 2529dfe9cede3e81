"""The selective scan, with an exact zero-order hold (Dh-Mamba, Eq 1-2).

    h_t = exp(delta_t A) h_{t-1} + (exp(delta_t A) - 1) / A * B_t u_t          y_t = C_t . h_t

batch: sequences    length: tokens in each    dim: channels    state: numbers that each channel remembers
"""

import torch
from torch import Tensor

from mogao.errors import MogaoError
from mogao.scan.dispatch import check_ranks, checked, run_scan
from mogao.scan.mamba import selective_scan_fn
from mogao.scan.orders import raster

__all__ = ["selective_scan", "selective_scan_fn"]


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
    check_ranks(u=(u, "batch, length, dim"), A=(A, "dim, state"))
    (batch, length, dim), size = u.shape, A.shape[1]
    state = u.new_zeros(batch, dim, size) if initial_state is None else initial_state
    inputs = checked(
        u=(u, (batch, length, dim)),
        delta=(delta, (batch, length, dim)),
        A=(A, (dim, size)),
        B=(B, (batch, length, size)),
        C=(C, (batch, length, size)),
        initial_state=(state, (batch, dim, size)),
    )
    y, last = run_scan(*inputs, _checked_order(order, u), exact=True)
    return y.to(u.dtype), last


def _checked_order(order: Tensor | None, u: Tensor) -> Tensor:
    length = u.shape[1]
    if order is None:
        return raster(1, length, device=u.device)
    if not isinstance(order, Tensor) or order.dtype not in (torch.int32, torch.int64) or order.shape != (length,):
        raise MogaoError(f"order must be an int32 or int64 tensor of shape [{length}]")
    return order.to(u.device, torch.int64)
