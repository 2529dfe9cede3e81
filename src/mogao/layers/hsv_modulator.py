"""The orthogonal HSV modulator (Dh-Mamba, Eq 10-14)."""

import torch
from torch import Tensor, nn

from mogao.color.hsv import BRANCH_MASKS


class BranchConditions(nn.Module):
    """One condition for each of the hue, saturation and value branches (Eq 10-11)."""

    masks: Tensor

    def __init__(self, code: int) -> None:
        super().__init__()
        self.register_buffer("masks", torch.tensor(BRANCH_MASKS, dtype=torch.float32), persistent=False)
        self.project = nn.Sequential(nn.Linear(self.masks.shape[1], code), nn.GELU(), nn.Linear(code, code))
        self.branches = nn.ModuleList(nn.Linear(code, code) for _ in self.masks)
        self.alpha = nn.Parameter(torch.ones(4))

    def forward(self, code: Tensor, statistics: Tensor) -> Tensor:
        """[batch, code], [batch, 10] -> [batch, 3, code]"""
        base = code + self.alpha[0] * self.project(statistics)  # Eq 10
        own = [branch(self.project(mask * statistics)) for branch, mask in zip(self.branches, self.masks, strict=True)]
        return base[:, None] + self.alpha[1:, None] * torch.stack(own, 1)  # Eq 11


class HSVModulator(nn.Module):
    """Eq 12-13. They are affine in the features, so the three branches fold into one scale and one shift."""

    def __init__(self, dim: int, code: int) -> None:
        super().__init__()
        self.gates = nn.ModuleList(nn.Linear(code, dim) for _ in range(3))
        self.affines = nn.ModuleList(nn.Linear(code, 2 * dim) for _ in range(3))
        for parameter in self.affines.parameters():
            parameter.data.mul_(0.1)

    def forward(self, conditions: Tensor, branches: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, 3, code] and the three λ_b -> what to add to the scale and shift, [batch, 2, dim], and the gates."""
        gates = torch.stack([gate(conditions[:, b]) for b, gate in enumerate(self.gates)], 1).sigmoid()
        affines = torch.stack([affine(conditions[:, b]) for b, affine in enumerate(self.affines)], 1)
        increments = gates[:, :, None] * affines.unflatten(2, (2, -1))  # Eq 12, as g (γ - 1) and g β
        return (branches[:, None, None] * increments).sum(1), gates  # Eq 13


def orthogonality(gates: Tensor, balance: float = 1.0) -> Tensor:
    """Eq 14, for gates of shape [batch, 3, channels]. `balance` is η."""
    overlap = (gates * gates.roll(1, 1)).mean((0, 2)).sum()
    return overlap + balance * gates.mean(2).var(1, correction=0).mean()
