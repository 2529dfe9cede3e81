"""The two-dimensional selective scan layer.

dim: channels in and out    inner: channels that are scanned    state: the size N of each channel's state
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mogao.layers.basic import TokenNorm, conv3, from_tokens, pointwise, to_tokens, zeroed
from mogao.scan import selective_scan
from mogao.scan.orders import raster


class Selection(NamedTuple):
    """The scan's inputs. B and C hold one [batch, tokens, state] tensor for each direction."""

    u: Tensor
    gate: Tensor
    delta: Tensor
    B: Sequence[Tensor]
    C: Sequence[Tensor]


class SS2D(nn.Module):
    """Opposite scans over the rows or the columns (Eq 1-2), with style-aware Δt and D (Eq 7-8) if given a `code`."""

    def __init__(
        self, dim: int, inner: int, state: int, directions: int = 2, columns: bool = False, code: int = 0
    ) -> None:
        super().__init__()
        self.directions, self.columns = directions, columns
        rank = math.ceil(dim / 16)
        self.norm, self.to_u, self.to_gate = TokenNorm(dim), pointwise(dim, inner), pointwise(dim, inner)
        self.local = conv3(inner, inner, groups=inner)
        self.sizes = [rank] + [state] * 2 * directions
        self.select, self.to_delta = pointwise(inner, sum(self.sizes), bias=False), pointwise(rank, inner)
        steps = torch.empty(inner).uniform_(math.log(1e-3), math.log(1e-1)).exp()
        self.to_delta.bias = nn.Parameter(steps.expm1().log())  # softplus gives the steps back
        self.A_log = nn.Parameter(torch.arange(1.0, state + 1).log().repeat(inner, 1))
        self.D = nn.Parameter(torch.ones(inner))
        self.out_norm, self.out = TokenNorm(inner), pointwise(inner, dim)
        self.from_code = zeroed(nn.Linear(code, 2 * inner)) if code else None
        self.alpha = nn.Parameter(torch.ones(())) if code else None

    def dynamics(self, code: Tensor) -> Tensor:
        """The style's terms of Eq 7 and Eq 8: [batch, code] -> [batch, 2, inner]."""
        if self.from_code is None or self.alpha is None:
            return code.new_zeros(len(code), 2, len(self.D))
        return (self.alpha * self.from_code(code)).unflatten(1, (2, -1))

    def selection(self, features: Tensor, dynamics: Tensor | None) -> Selection:
        normed = self.norm(features)
        u = F.silu(self.local(self.to_u(normed)), inplace=True)
        low, *BC = self.select(u).split(self.sizes, 1)
        delta = to_tokens(self.to_delta(low.contiguous(memory_format=torch.channels_last))).float()
        if dynamics is not None:
            delta = delta + dynamics[:, None, 0]  # Eq 7, before the softplus so that a step stays positive
        B, C = [to_tokens(x) for x in BC[::2]], [to_tokens(x) for x in BC[1::2]]
        return Selection(to_tokens(u).float(), self.to_gate(normed), F.softplus(delta), B, C)

    def scans(self, selection: Selection, starts: Sequence[Tensor | None]) -> list[tuple[Tensor, Tensor]]:
        """Each direction's output and last state."""
        u, gate, delta, Bs, Cs = selection
        height, width = gate.shape[2:]
        A = -self.A_log.exp()
        return [
            selective_scan(u, delta, A, B, C, start, raster(height, width, self.columns, i > 0, u.device))
            for i, (B, C, start) in enumerate(zip(Bs, Cs, starts, strict=True))
        ]

    def output(self, selection: Selection, scanned: Sequence[Tensor], dynamics: Tensor | None) -> Tensor:
        D = self.D if dynamics is None else self.D + dynamics[:, None, 1]  # Eq 8
        y = selection.u * D
        for part in scanned:
            y += part
        return self.out(self.out_norm(from_tokens(y, selection.gate)) * F.silu(selection.gate))

    def forward(self, features: Tensor, dynamics: Tensor | None = None) -> Tensor:
        """[batch, dim, H, W] -> the same shape."""
        selection = self.selection(features, dynamics)
        return self.output(selection, [y for y, _ in self.scans(selection, [None] * self.directions)], dynamics)
