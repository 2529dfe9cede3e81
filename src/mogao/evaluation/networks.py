"""VGG and AlexNet, whose features give the losses and several of the scores."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mogao.errors import MogaoError
from mogao.evaluation.pretrained import Weights, frozen, read_weights, standardized
from mogao.storage import PathLike

VGG_DEPTHS = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}
VGG_WIDTHS = (64, 128, 256, 512, 512)
STYLE_TAPS = ("relu1_1", "relu2_1", "relu3_1", "relu4_1", "relu5_1")
"""The layers at which Gatys et al. (2016) compare styles."""


class Backbone(nn.Module):
    """A chain of convolutions, whose `features` are numbered as in torchvision and timm. A tap is a ReLU's name."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.features = name, nn.Sequential()
        self.taps: dict[str, int] = {}

    def forward(self, rgb: Tensor, taps: Sequence[str] = STYLE_TAPS[:4]) -> list[Tensor]:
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

    def _add(self, tap: str, convolution: nn.Conv2d) -> None:
        self.features.extend([convolution, nn.ReLU(inplace=True)])
        self.taps[tap] = len(self.features) - 1


class VGG(Backbone):
    def __init__(self, name: str = "vgg16") -> None:
        super().__init__(name)
        if name not in VGG_DEPTHS:
            raise MogaoError(f"there is no VGG called {name}; choose from {', '.join(VGG_DEPTHS)}")
        channels = 3
        for stage, (depth, width) in enumerate(zip(VGG_DEPTHS[name], VGG_WIDTHS, strict=True), 1):
            for layer in range(1, depth + 1):
                self._add(f"relu{stage}_{layer}", nn.Conv2d(channels, width, 3, padding=1))
                channels = width
            self.features.append(nn.MaxPool2d(2))


class AlexNet(Backbone):
    def __init__(self) -> None:
        super().__init__("alexnet")
        self._add("relu1", nn.Conv2d(3, 64, 11, stride=4, padding=2))
        self.features.append(nn.MaxPool2d(3, 2))
        self._add("relu2", nn.Conv2d(64, 192, 5, padding=2))
        self.features.append(nn.MaxPool2d(3, 2))
        self._add("relu3", nn.Conv2d(192, 384, 3, padding=1))
        self._add("relu4", nn.Conv2d(384, 256, 3, padding=1))
        self._add("relu5", nn.Conv2d(256, 256, 3, padding=1))


def load_vgg(name: str = "vgg16", folder: PathLike | None = None) -> VGG:
    """A frozen VGG, from the model hub or from `folder`."""
    with torch.device("meta"):
        network = VGG(name)
    _load(network, folder)
    return network


def load_alexnet(folder: PathLike | None) -> AlexNet:
    with torch.device("meta"):
        network = AlexNet()
    _load(network, folder)
    return network


def _load(network: Backbone, folder: PathLike | None) -> None:
    shapes = {key: tensor.shape for key, tensor in network.state_dict().items()}

    def complete(weights: Weights) -> bool:
        return {key: tensor.shape for key, tensor in weights.items()} == shapes

    network.load_state_dict(read_weights(network.name, folder, ("features.",), complete), assign=True)
    frozen(network)
