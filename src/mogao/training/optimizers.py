"""Which optimiser moves which weights, and optimisers' state as named tensors."""

from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from mogao.training.muon import Muon
from mogao.training.recipe import Optimization

SMALL = 16
"""Muon leaves a matrix with no more rows or columns than this to AdamW."""


def build_optimizers(network: nn.Module, settings: Optimization, dtype: torch.dtype) -> dict[str, Optimizer]:
    """Weight decay spares everything but the layers' matrices: biases, norms, embeddings, and the scan's A and D."""
    orthogonal, decayed, spared = [], [], []
    for name, parameter in network.named_parameters():
        if parameter.dim() < 2 or not name.endswith("weight"):
            spared.append(parameter)
        elif settings.name == "muon" and min(parameter.flatten(1).shape) > SMALL and not name.startswith("head."):
            orthogonal.append(parameter)
        else:
            decayed.append(parameter)
    groups = [{"params": decayed, "weight_decay": settings.weight_decay}, {"params": spared, "weight_decay": 0.0}]
    optimizers: dict[str, Optimizer] = {"adamw": torch.optim.AdamW(groups, betas=settings.betas, fused=True)}
    if orthogonal:
        optimizers["muon"] = Muon(orthogonal, settings.momentum, settings.weight_decay, dtype)
    return optimizers


def optimizer_state(optimizer: Optimizer) -> dict[str, Tensor]:
    state = optimizer.state_dict()["state"]
    return {f"{index}.{name}": tensor for index, entry in state.items() for name, tensor in entry.items()}


def restore_optimizer(optimizer: Optimizer, tensors: dict[str, Tensor]) -> None:
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    state: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in tensors.items():
        index, name = key.split(".")
        parameter = parameters[int(index)]
        # A fused step walks its tensors in memory order, so the moments need the parameter's strides back.
        state[int(index)][name] = torch.empty_like(parameter).copy_(tensor) if tensor.dim() else tensor
    optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})
