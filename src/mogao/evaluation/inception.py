"""Inception v3, whose features give FID and KID."""

from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from mogao.errors import MogaoError
from mogao.evaluation.pretrained import Weights, frozen, read_weights
from mogao.storage import PathLike

SMALLEST_SIDE = 75
"""A smaller picture, if it is not resized, has no place left in the last layers."""
_CONVOLUTIONS, _NORM = 94, ("running_mean", "running_var", "weight", "bias")


class Variant(NamedTuple):
    """How a set of weights is run by the code that it was published with."""

    rescaled: bool = True
    """Pictures are resized to 299 pixels, and their values run from -1 to 1."""
    tensorflow: bool = False
    """As in the original graph, resizing has no antialiasing, averages skip the padding, and the last is a maximum."""


VARIANTS = {
    "inception_v3": Variant(),
    "pt_inception": Variant(tensorflow=True),
    "art_inception": Variant(rescaled=False),
}


class Inception(nn.Module):
    """Inception v3 up to its 2048 pooled features. Each layer takes its shape from the weights."""

    def __init__(self, weights: Weights, variant: Variant) -> None:
        super().__init__()
        self.variant = variant
        self.kernels, self.biases = nn.ParameterDict(), nn.ParameterDict()
        for name in (key.removesuffix(".conv.weight") for key in weights if key.endswith(".conv.weight")):
            mean, variance, scale, shift = (weights[f"{name}.bn.{part}"] for part in _NORM)
            key = name.replace(".", "/")
            self.kernels[key], self.biases[key] = fuse_conv_bn_weights(
                weights[f"{name}.conv.weight"], None, mean, variance, 1e-3, scale, shift
            )

    def forward(self, rgb: Tensor) -> Tensor:
        """[batch, 3, height, width] in 0..1 -> [batch, 2048]"""
        if self.variant.rescaled:
            rgb = F.interpolate(rgb, (299, 299), mode="bilinear", antialias=not self.variant.tensorflow) * 2 - 1
        x = rgb.to(self.biases["Conv2d_1a_3x3"].dtype, memory_format=torch.channels_last)
        x = self._conv("Conv2d_1a_3x3", x, stride=2, padded=False)
        x = F.max_pool2d(self._conv("Conv2d_2b_3x3", self._conv("Conv2d_2a_3x3", x, padded=False)), 3, 2)
        x = F.max_pool2d(self._conv("Conv2d_4a_3x3", self._conv("Conv2d_3b_1x1", x), padded=False), 3, 2)
        for block in ("5b", "5c", "5d"):
            x = self._mix(block, x, "5x5", "3x3dbl")
        x = self._reduce("6a", x, "3x3", "3x3dbl")
        for block in ("6b", "6c", "6d", "6e"):
            x = self._mix(block, x, "7x7", "7x7dbl")
        x = self._reduce("7a", x, "3x3", "7x7x3")
        for block in ("7b", "7c"):
            x = self._mix(block, x, "3x3", "3x3dbl")
        return x.float().mean((2, 3))

    def _conv(self, name: str, x: Tensor, stride: int = 1, padded: bool = True) -> Tensor:
        kernel = self.kernels[name]
        padding = [side // 2 if padded else 0 for side in kernel.shape[2:]]
        return F.conv2d(x, kernel, self.biases[name], stride, padding).relu_()

    def _branch(self, block: str, x: Tensor, branch: str, halve: bool = False) -> Tensor:
        """Layers _1, _2, ... in turn. A last layer may be a pair, such as _2a and _2b, side by side."""
        stem = f"Mixed_{block}/branch{branch}"
        *chain, last = sorted(name for name in self.kernels if name == stem or name.startswith(f"{stem}_"))
        pair = chain.pop() if last.endswith("b") else None
        for name in chain:
            x = self._conv(name, x)
        if pair:
            return torch.cat([self._conv(pair, x), self._conv(last, x)], 1)
        return self._conv(last, x, stride=2, padded=False) if halve else self._conv(last, x)

    def _mix(self, block: str, x: Tensor, *branches: str) -> Tensor:
        if self.variant.tensorflow and block == "7c":
            pooled = F.max_pool2d(x, 3, 1, 1)
        else:
            pooled = F.avg_pool2d(x, 3, 1, 1, count_include_pad=not self.variant.tensorflow)
        convolved = map(partial(self._branch, block, x), ("1x1", *branches))
        return torch.cat([*convolved, self._branch(block, pooled, "_pool")], 1)

    def _reduce(self, block: str, x: Tensor, *branches: str) -> Tensor:
        return torch.cat([*map(partial(self._branch, block, x, halve=True), branches), F.max_pool2d(x, 3, 2)], 1)


def load_inception(name: str = "inception_v3", folder: PathLike | None = None) -> Inception:
    """A frozen Inception v3, from the model hub or from `folder`."""
    if name not in VARIANTS:
        raise MogaoError(f"there is no Inception called {name}; choose from {', '.join(VARIANTS)}")

    def complete(weights: Weights) -> bool:
        return sum(key.endswith(_NORM) for key in weights) == (1 + len(_NORM)) * _CONVOLUTIONS

    return frozen(Inception(read_weights(name, folder, ("Conv2d_", "Mixed_"), complete), VARIANTS[name]))
