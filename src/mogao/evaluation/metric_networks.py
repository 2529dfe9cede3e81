"""The networks behind the scores, loaded once."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load
from torch import Tensor

from mogao.errors import MogaoError
from mogao.evaluation import metrics
from mogao.evaluation.inception import load_inception
from mogao.evaluation.networks import STYLE_TAPS, load_alexnet, load_vgg
from mogao.evaluation.pretrained import SOURCES
from mogao.evaluation.samples import as_tensor
from mogao.kernels.devices import fast_dtype, find_device
from mogao.storage import PathLike

_LPIPS_TAPS = {
    "vgg16": ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3"),
    "alexnet": ("relu1", "relu2", "relu3", "relu4", "relu5"),
}
_CFSD_TAP = "relu3_1"


class Activations(NamedTuple):
    """All that is needed of one picture to compare it with another."""

    rgb: Tensor
    lpips: list[Tensor]
    cfsd: Tensor
    grams: list[Tensor]


class MetricNetworks:
    """Pictures are uint8 [H, W, 3], at least 32 pixels a side.

    `folder` holds weights, in place of the model hub. `fast` uses bfloat16 where the hardware has it.
    """

    def __init__(
        self,
        folder: PathLike | None = None,
        device: torch.device | str = "cpu",
        *,
        fid_network: str = "inception_v3",
        lpips_network: str = "vgg16",
        cfsd_network: str = "vgg16",
        fast: bool = False,
    ) -> None:
        if lpips_network not in _LPIPS_TAPS:
            raise MogaoError(f"there is no LPIPS on {lpips_network}; choose from {', '.join(_LPIPS_TAPS)}")
        self.device = find_device(device)
        self.dtype = fast_dtype(self.device) if fast else torch.float32
        self.vgg = load_vgg(cfsd_network, folder).to(self.device, self.dtype)
        self.inception = load_inception(fid_network, folder).to(self.device, self.dtype)
        self.lpips_taps, self.lpips_backbone = _LPIPS_TAPS[lpips_network], None
        if lpips_network != cfsd_network:
            backbone = load_alexnet(folder) if lpips_network == "alexnet" else load_vgg(lpips_network, folder)
            self.lpips_backbone = backbone.to(self.device, self.dtype)
        heads = load(Path(__file__).with_name(f"lpips-{lpips_network}.safetensors").read_bytes())
        self.heads = [heads[tap].to(self.device) for tap in self.lpips_taps]
        self.names = {
            "fid": SOURCES[fid_network],
            "kid": SOURCES[fid_network],
            "lpips": f"{SOURCES[lpips_network]} with the linear heads of LPIPS 0.1",
            "cfsd": f"{SOURCES[cfsd_network]} at {_CFSD_TAP}",
            "gram": f"{SOURCES[cfsd_network]} at {STYLE_TAPS[0]} to {STYLE_TAPS[-1]}",
            "precision": str(self.dtype).removeprefix("torch."),
        }
        """What stands behind each score."""

    def features(self, pictures: Iterable[np.ndarray]) -> Tensor:
        """[pictures, 2048], for `metrics.fid` and `metrics.kid`."""
        return torch.cat([self.inception(as_tensor(picture).to(self.device)).cpu() for picture in pictures])

    def activations(self, picture: np.ndarray) -> Activations:
        rgb = as_tensor(picture)
        x, count = rgb.to(self.device, self.dtype), len(STYLE_TAPS)
        if self.lpips_backbone is None:
            layers = self.vgg(x, (*STYLE_TAPS, *self.lpips_taps))
        else:
            layers = [*self.vgg(x, STYLE_TAPS), *self.lpips_backbone(x, self.lpips_taps)]
        grams = [metrics.gram(layer) for layer in layers[:count]]
        return Activations(rgb, layers[count:], layers[STYLE_TAPS.index(_CFSD_TAP)], grams)

    def lpips(self, content: Activations, output: Activations) -> float:
        return metrics.lpips(content.lpips, output.lpips, self.heads).item()

    def content_scores(self, content: Activations, output: Activations) -> dict[str, float]:
        """How well an output keeps the content, whose size it has."""
        return {
            "lpips": self.lpips(content, output),
            "cfsd": metrics.cfsd(content.cfsd, output.cfsd).item(),
            "ssim": metrics.ssim(content.rgb, output.rgb).item(),
        }
