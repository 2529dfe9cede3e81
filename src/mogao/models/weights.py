"""Weight files: safetensors, with the configuration and a format version in the header."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from mogao.errors import MogaoError
from mogao.models.dh_mamba import DhMamba, DhMambaConfig
from mogao.models.migration import migrate_name
from mogao.models.network import Config, Network
from mogao.models.stored import load_tensors, save_tensors
from mogao.models.stymam import StyMam, StyMamConfig

FORMAT = 2

CONFIGS: dict[str, type[Config]] = {"dh-mamba": DhMambaConfig, "stymam": StyMamConfig}
_NETWORKS: dict[type[Config], Callable[[Any], Network]] = {DhMambaConfig: DhMamba, StyMamConfig: StyMam}


def build(config: Config) -> Network:
    return _NETWORKS[type(config)](config)


def assemble(config: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Network:
    """A frozen float32 network on the CPU."""
    with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random state
        network = build(CONFIGS[config["architecture"]].model_validate(config))
    network.load_state_dict({migrate_name(name): tensor for name, tensor in tensors.items()})
    return network.eval().requires_grad_(False)


def save_weights(network: Network, path: Path, dtype: torch.dtype = torch.float32) -> None:
    tensors = {name: tensor.to(dtype) for name, tensor in network.state_dict().items()}
    save_tensors(path, "weights", FORMAT, tensors, {"config": json.loads(network.config.model_dump_json())})


def load_painter(path: Path) -> Network:
    network = load_weights(path)
    if network.restores:
        raise MogaoError(f"{path}: these weights restore, and cannot paint; give them to mogao restore")
    return network


def load_weights(path: Path) -> Network:
    tensors, header = load_tensors(path, "weights", FORMAT)
    try:
        return assemble(header["config"], tensors)
    except (KeyError, TypeError, ValidationError, RuntimeError):
        raise MogaoError(f"{path}: the weights file is damaged: its tensors and configuration do not agree") from None
