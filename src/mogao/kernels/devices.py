"""Devices, by name."""

import torch

from mogao.errors import MogaoError


def find_device(name: torch.device | str) -> torch.device:
    """The device, once it has been seen to work."""
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise MogaoError(f"there is no device called {name} here; try cpu, cuda, cuda:1 or mps") from None
    return torch.device(name)
