"""Muon: momentum, made nearly orthogonal for each weight matrix (Jordan et al., 2024).

`torch.optim.Muon` takes no convolutions, and always works in bfloat16, which most CPUs only emulate.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor


def orthogonalized(matrices: Tensor) -> Tensor:
    """[batch, rows, columns] with every singular value brought near to 1, by five Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """Updates are scaled to the size of AdamW's, so the two share one learning rate."""

    def __init__(self, parameters: Iterable[Tensor], momentum: float, weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(parameters, {"lr": 0.0, "momentum": momentum, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)  # matrices of one shape share each product
            for parameter in group["params"]:
                if parameter.grad is not None:
                    by_shape[parameter.shape].append(parameter)
            for parameters in by_shape.values():
                ahead = torch.stack([self._ahead(p, group["momentum"]).flatten(1) for p in parameters])
                size = 0.2 * max(ahead.shape[1:]) ** 0.5
                for parameter, update in zip(parameters, orthogonalized(ahead.to(self.dtype)).float(), strict=True):
                    parameter.mul_(1 - group["lr"] * group["weight_decay"])
                    parameter.sub_(update.reshape(parameter.shape), alpha=group["lr"] * size)

    def _ahead(self, parameter: Tensor, momentum: float) -> Tensor:
        """Nesterov's momentum."""
        state, gradient = self.state[parameter], parameter.grad
        assert gradient is not None
        if not state:
            state["momentum"] = torch.zeros_like(parameter)
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - momentum), momentum)
