"""The selective scan as the paper writes it, one token at a time. Every back end is tested against this."""

import torch
from torch import Tensor

LEAST_RATE = 1e-15
"""Stands in for A = 0 in back ends that divide by A: (exp(delta A) - 1) / A then takes its limit, delta."""


def hold(exponent: Tensor) -> Tensor:
    """(exp(x) - 1) / x, with a value and a gradient that stay right near 0."""
    small = exponent.abs() < (1e-3 if exponent.dtype == torch.float64 else 0.1)
    x, large = torch.where(small, exponent, 0.0), torch.where(small, 1.0, exponent)
    return torch.where(small, 1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120))), (large.exp() - 1) / large)


def scan(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, state: Tensor, order: Tensor, exact: bool = True
) -> tuple[Tensor, Tensor]:
    """Shapes as in `selective_scan`. Unless `exact`, the input enters as delta B u, as it does in Mamba."""
    outputs = []
    for u_t, delta_t, B_t, C_t in zip(*(x[:, order].unbind(1) for x in (u, delta, B, C)), strict=True):
        exponent = delta_t[..., None] * A
        drive = (hold(exponent) if exact else 1) * (delta_t * u_t)[..., None] * B_t[:, None]  # Eq 2
        state = exponent.exp() * state + drive
        outputs.append((state * C_t[:, None]).sum(-1))
    return torch.stack(outputs, 1)[:, order.argsort()], state
