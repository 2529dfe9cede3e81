"""The networks behind the scores, loaded once."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from mogao.evaluation import metrics
from mogao.evaluation.networks import REPOSITORIES, load_inception, load_vgg
from mogao.kernels.devices import fast_dtype, find_device

_HEADS = Path(__file__).with_name("lpips-vgg16.safetensors")
_LPIPS_TAPS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3")
_CFSD_TAP = "relu3_1"


class Distances(NamedTuple):
    lpips: float
    cfsd: float | None


class Judge:
    """Pictures are uint8 [H, W, 3], at least 16 pixels a side.

    `networks` is a folder of weights, in place of the model hub. `fast` uses bfloat16 where the hardware has it.
    """

    def __init__(
        self,
        networks: Path | str | None = None,
        device: torch.device | str = "cpu",
        cfsd_network: str = "vgg16",
        fast: bool = False,
    ) -> None:
        self.device = find_device(device)
        self.dtype = fast_dtype(self.device) if fast else torch.float32
        self.vgg = load_vgg("vgg16", networks).to(self.device, self.dtype)
        self.cfsd_vgg = self.vgg if cfsd_network == "vgg16" else load_vgg(cfsd_network, networks).to(device, self.dtype)
        self.inception = load_inception(networks).to(self.device, self.dtype)
        heads = load_file(_HEADS)
        self.heads = [heads[tap].to(self.device) for tap in _LPIPS_TAPS]

    @property
    def networks(self) -> dict[str, str]:
        """What stands behind each score."""
        return {
            "fid": REPOSITORIES["inception_v3"],
            "kid": REPOSITORIES["inception_v3"],
            "lpips": f"{REPOSITORIES['vgg16']} with the linear heads of LPIPS 0.1",
            "cfsd": f"{REPOSITORIES[self.cfsd_vgg.name]} at {_CFSD_TAP}",
            "precision": str(self.dtype).removeprefix("torch."),
        }

    def features(self, pictures: Iterable[np.ndarray]) -> Tensor:
        """[pictures, 2048], for `metrics.fid` and `metrics.kid`."""
        return torch.cat([self.inception(self._rgb(picture)).cpu() for picture in pictures])

    def distances(self, content: np.ndarray, outputs: Sequence[np.ndarray], cfsd: bool = True) -> list[Distances]:
        """How far each output is from the content, whose size it has."""
        *layers, structure = self._look(content)
        found = []
        for output in outputs:
            *new_layers, new_structure = self._look(output)
            lpips = metrics.lpips(layers, new_layers, self.heads).item()
            found.append(Distances(lpips, metrics.cfsd(structure, new_structure).item() if cfsd else None))
        return found

    def _look(self, picture: np.ndarray) -> list[Tensor]:
        rgb = self._rgb(picture).to(self.dtype)
        if self.cfsd_vgg is self.vgg:
            return self.vgg(rgb, (*_LPIPS_TAPS, _CFSD_TAP))
        return [*self.vgg(rgb, _LPIPS_TAPS), *self.cfsd_vgg(rgb, [_CFSD_TAP])]

    def _rgb(self, picture: np.ndarray) -> Tensor:
        return torch.tensor(picture[None], device=self.device).permute(0, 3, 1, 2) / 255
