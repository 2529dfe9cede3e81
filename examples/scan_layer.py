"""Mogao's selective scan as a layer in a model of your own, trained on any device: python examples/scan_layer.py

The task needs selection: give back the one marked number in a sequence of distractions.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import mogao


class SelectiveLayer(nn.Module):
    def __init__(self, dim: int, state: int = 4) -> None:
        super().__init__()
        self.to_delta, self.to_BC = nn.Linear(dim, dim), nn.Linear(dim, 2 * state)
        self.A_log = nn.Parameter(torch.linspace(-4, 0, state).repeat(dim, 1))

    def forward(self, u: Tensor) -> Tensor:
        """[batch, length, dim] -> the same shape."""
        B, C = self.to_BC(u).chunk(2, dim=2)
        y, _ = mogao.selective_scan(u, F.softplus(self.to_delta(u) - 3), -self.A_log.exp(), B, C)
        return u + y


def batch(size: int = 32, length: int = 24) -> tuple[Tensor, Tensor]:
    numbers, marks = torch.randn(size, length), F.one_hot(torch.randint(length - 1, [size]), length)
    return torch.stack([numbers, marks], 2), (numbers * marks).sum(1)


torch.manual_seed(0)
model = nn.Sequential(nn.Linear(2, 16), SelectiveLayer(16), nn.Linear(16, 1))
optimizer = torch.optim.Adam(model.parameters(), 0.02)
for _ in range(200):
    sequences, marked = batch()
    optimizer.zero_grad()
    F.mse_loss(model(sequences)[:, -1, 0], marked).backward()
    optimizer.step()

sequences, marked = batch(1000)
print(f"mean squared error, where a guess has 1: {F.mse_loss(model(sequences)[:, -1, 0], marked):.3f}")
