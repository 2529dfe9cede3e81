"""The two shipped networks, and others that were trained by their recipes."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from mogao.conservation.restoration.inference import push_pull
from mogao.conservation.restoration.wall import Wall
from mogao.errors import MogaoError
from mogao.kernels.devices import fast_autocast
from mogao.models.catalog import SHIPPED
from mogao.models.network import Network
from mogao.models.weights import load_weights

INPAINTING, DETECTION = (SHIPPED.parent / "restore" / f"{task}.safetensors" for task in ("inpainting", "detection"))
_PROMPTS = 12
_AVERAGED_PIXELS = 2**21
"""A small picture is shown turned and mirrored too, in up to eight views that have this many pixels in all."""


class PromptedNetwork:
    """A network with the intact paint of some walls as its prompt. Encodings blend linearly, so each patch counts."""

    def __init__(self, path: Path, device: torch.device, walls: Iterable[Wall], pixels: int) -> None:
        self.network, self.device = (_shipped if path in (INPAINTING, DETECTION) else _load)(path, device), device
        self.views = max(views for views in (1, 2, 4, 8) if views == 1 or views * pixels <= _AVERAGED_PIXELS)
        with fast_autocast(self.device):
            patches = (push_pull(*(x[:_PROMPTS].to(device) for x in wall.samples)) for wall in walls)
            encodings = [self.network.encode(each) for each in patches]
        self.prompt = {
            key: torch.cat([x[key] for x in encodings]).float().mean(0, keepdim=True) for key in encodings[0]
        }

    def __call__(self, task: Callable[..., Tensor], *planes: Tensor) -> Tensor:
        """`task(network, *planes, prompt)`, as the mean over the views. The result is on the CPU."""
        total = torch.zeros(())
        for view in range(self.views):
            mirrored, turned = [[], [2, 3], [2], [3]][view % 4], view >= 4
            shown = [(x.flip(mirrored).mT if turned else x.flip(mirrored)).to(self.device) for x in planes]
            with fast_autocast(self.device):
                result = task(self.network, *shown, self.prompt).cpu()
            total = total + (result.mT if turned else result).flip(mirrored)
        return total / self.views


def _load(path: Path, device: torch.device) -> Network:
    network = load_weights(path)
    if not network.restores:
        raise MogaoError(f"{path}: these weights paint; restoring needs those of the recipe inpainting or detection")
    return network.to(device)


_shipped = cache(_load)
