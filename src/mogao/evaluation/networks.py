"""The pretrained networks behind the losses and the scores: VGG and Inception v3, from timm's weight files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_weights

from mogao.errors import MogaoError

REPOSITORIES = {
    "vgg16": "timm/vgg16.tv_in1k",
    "vgg19": "timm/vgg19.tv_in1k",
    "inception_v3": "timm/inception_v3.tv_in1k",
    "dinov2": "facebook/dinov2-small",
}
VGG_DEPTHS = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}
VGG_WIDTHS = (64, 128, 256, 512, 512)


class NetworkUnavailable(MogaoError):
    """A pretrained network is neither on the hub nor in the folder that was named."""


def standardized(rgb: Tensor) -> Tensor:
    """By ImageNet's mean and deviation."""
    mean, deviation = rgb.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (rgb - mean) / deviation


class VGG(nn.Module):
    """The convolutions of VGG-16 or VGG-19. `features` is numbered as in torchvision and timm."""

    def __init__(self, name: str = "vgg16") -> None:
        super().__init__()
        if name not in VGG_DEPTHS:
            raise MogaoError(f"there is no loss network called {name}; choose from {', '.join(VGG_DEPTHS)}")
        self.name = name
        self.features = nn.Sequential()
        self.taps: dict[str, int] = {}
        channels = 3
        for stage, (depth, width) in enumerate(zip(VGG_DEPTHS[name], VGG_WIDTHS, strict=True), 1):
            for layer in range(1, depth + 1):
                self.features.extend([nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)])
                self.taps[f"relu{stage}_{layer}"] = len(self.features) - 1
                channels = width
            self.features.append(nn.MaxPool2d(2))

    def forward(self, rgb: Tensor, taps: Sequence[str] = ("relu1_1", "relu2_1", "relu3_1", "relu4_1")) -> list[Tensor]:
        """[batch, 3, height, width] in 0..1 -> the features at each tap. Deeper layers are not run."""
        if unknown := [tap for tap in taps if tap not in self.taps]:
            raise MogaoError(f"{self.name} has no layer called {unknown[0]}; choose from {', '.join(self.taps)}")
        x = standardized(rgb).contiguous(memory_format=torch.channels_last)
        wanted, found = [self.taps[tap] for tap in taps], {}
        for index in range(max(wanted, default=-1) + 1):
            x = self.features[index](x)
            if index in wanted:
                found[index] = x
        return [found[index] for index in wanted]


class Inception(nn.Module):
    """Inception v3 up to its 2048 pooled features. Each layer takes its shape from the weights."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.kernels, self.biases = nn.ParameterDict(), nn.ParameterDict()
        for name in (key.removesuffix(".conv.weight") for key in weights if key.endswith(".conv.weight")):
            mean, variance, scale, shift = (
                weights[f"{name}.bn.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
            )
            key = name.replace(".", "/")
            self.kernels[key], self.biases[key] = fuse_conv_bn_weights(
                weights[f"{name}.conv.weight"], None, mean, variance, 1e-3, scale, shift
            )

    def forward(self, rgb: Tensor) -> Tensor:
        """[batch, 3, height, width] in 0..1 -> [batch, 2048]"""
        x = F.interpolate(rgb, (299, 299), mode="bilinear", antialias=True) * 2 - 1
        x = x.to(self.biases["Conv2d_1a_3x3"].dtype, memory_format=torch.channels_last)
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
        pooled = self._branch(block, F.avg_pool2d(x, 3, 1, 1), "_pool")
        return torch.cat([*map(partial(self._branch, block, x), ("1x1", *branches)), pooled], 1)

    def _reduce(self, block: str, x: Tensor, *branches: str) -> Tensor:
        return torch.cat([*map(partial(self._branch, block, x, halve=True), branches), F.max_pool2d(x, 3, 2)], 1)


def load_vgg(name: str = "vgg16", folder: Path | str | None = None) -> VGG:
    """A frozen VGG, from the model hub or from `folder`/`name`.safetensors."""
    with torch.device("meta"):
        network = VGG(name)
    weights = read_weights(name, folder, "features.")
    if {key: x.shape for key, x in weights.items()} != {key: x.shape for key, x in network.state_dict().items()}:
        raise MogaoError(f"{_locate(name, folder)} does not hold the weights of {REPOSITORIES[name]}")
    network.load_state_dict(weights, assign=True)
    _freeze(network)
    return network


def load_inception(folder: Path | str | None = None) -> Inception:
    """A frozen Inception v3, from the model hub or from `folder`/inception_v3.safetensors."""
    weights = read_weights("inception_v3", folder, "Conv2d_", "Mixed_")
    if sum(key.endswith((".conv.weight", ".bn.running_var")) for key in weights) != 2 * 94:
        raise MogaoError(
            f"{_locate('inception_v3', folder)} does not hold the weights of {REPOSITORIES['inception_v3']}"
        )
    network = Inception(weights)
    _freeze(network)
    return network


def _freeze(network: nn.Module) -> None:
    network.requires_grad_(False).eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _locate(name: str, folder: Path | str | None) -> Path:
    advice = f"save model.safetensors of the hub's {REPOSITORIES[name]} as {name}.safetensors"
    if folder is not None:
        path = Path(folder).expanduser() / f"{name}.safetensors"
        if not path.is_file():
            raise NetworkUnavailable(f"{path} does not exist: {advice} there")
        return path

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORIES[name], "model.safetensors")
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(REPOSITORIES[name], "model.safetensors"))
    except Exception as error:  # the hub passes on the errors of whichever HTTP library it uses
        raise NetworkUnavailable(
            f"could not download {name} ({type(error).__name__}): {advice} in a folder, and name that folder"
        ) from error


def read_weights(name: str, folder: Path | str | None, *prefixes: str) -> dict[str, Tensor]:
    path = _locate(name, folder)
    try:
        with safe_open(path, "pt") as file:
            return {key: file.get_tensor(key).float() for key in file.keys() if key.startswith(prefixes)}  # noqa: SIM118
    except SafetensorError as error:
        raise MogaoError(f"{path} is not a whole safetensors file") from error
