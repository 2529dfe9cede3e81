"""The scan in plain PyTorch operators, for any device and for float64.

The length is cut into chunks that are all swept at once: first from nothing, to learn what each adds to the state,
and then from their true starting states. The number of operators hardly grows with the length.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.utils.checkpoint import checkpoint

from mogao.scan.reference import LEAST_RATE, hold

CHUNK = 16


def scan(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, state: Tensor, order: Tensor, exact: bool = True
) -> tuple[Tensor, Tensor]:
    """As `reference.scan`."""
    inputs = u, delta, A, B, C, state
    if torch.is_grad_enabled() and any(x.requires_grad for x in inputs):
        return checkpoint(_scan, *inputs, order, exact, use_reentrant=False)  # so that one scan's states are held
    return _scan(*inputs, order, exact)


def _scan(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, state: Tensor, order: Tensor, exact: bool
) -> tuple[Tensor, Tensor]:
    # [batch, chunks, CHUNK, ...]. A padded step has delta 0, and so changes nothing.
    u, delta, B, C = (
        pad(x[:, order], (0, 0, 0, -len(order) % CHUNK)).unflatten(1, (-1, CHUNK)) for x in (u, delta, B, C)
    )
    steps = list(zip(u[..., None].unbind(2), delta[..., None].unbind(2), B[..., None, :].unbind(2), strict=True))
    rate = A if A.requires_grad else torch.where(A.abs() < LEAST_RATE, -LEAST_RATE, A)

    added = state.new_zeros(())
    for step in steps:
        added = _advance(added, rate, exact, *step)
    h, outputs = _starts(state, added, delta.sum(2), A), []
    for step, C_t in zip(steps, C[..., None, :].unbind(2), strict=True):
        h = _advance(h, rate, exact, *step)
        outputs.append((h * C_t).sum(-1))
    return torch.stack(outputs, 2).flatten(1, 2)[:, order.argsort()], h[:, -1].clone()


def _advance(h: Tensor, A: Tensor, exact: bool, u: Tensor, delta: Tensor, B: Tensor) -> Tensor:
    exponent = delta * A
    if not exact:
        return h + torch.addcmul(exponent.expm1() * h, delta * u, B)
    if A.requires_grad:  # the shorter form's gradient cancels where the exponent is small
        return h + hold(exponent) * delta * torch.addcmul(u * B, A, h)
    return torch.addcmul(h, exponent.expm1(), torch.addcmul(h, u / A, B))


def _starts(state: Tensor, added: Tensor, elapsed: Tensor, A: Tensor) -> Tensor:
    """The state before each chunk, [batch, chunks, dim, state], by doubling how far back each has looked."""
    h, reach = torch.cat([state[:, None], added[:, :-1]], 1), 1
    elapsed = elapsed[:, :-1, :, None]  # the sum of delta over the `reach` chunks from each on
    while reach < h.shape[1]:
        h = torch.cat([h[:, :reach], torch.addcmul(h[:, reach:], (elapsed * A).exp(), h[:, :-reach])], 1)
        elapsed, reach = elapsed[:, :-reach] + elapsed[:, reach:], 2 * reach
    return h
