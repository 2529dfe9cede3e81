"""Finding and reading the weight files of the pretrained networks behind the losses and the scores."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import safe_open
from torch import Tensor, nn

from mogao.errors import MogaoError
from mogao.storage import PathLike, check_readable

REPOSITORIES = {
    "vgg16": "timm/vgg16.tv_in1k",
    "vgg19": "timm/vgg19.tv_in1k",
    "inception_v3": "timm/inception_v3.tv_in1k",
    "dinov2": "facebook/dinov2-small",
}
"""The networks that are downloaded from the model hub, unless the user names a folder."""
PUBLISHED_FILES = {
    "alexnet": "torchvision's alexnet-owt-7be5be79.pth",
    "pt_inception": "pytorch-fid's pt_inception-2015-12-05-6726825d.pth",
    "art_inception": "art-fid's art_inception.pth",
}
"""The networks that are only ever read from the user's folder."""
SOURCES = REPOSITORIES | PUBLISHED_FILES

Weights = dict[str, Tensor]
Module = TypeVar("Module", bound=nn.Module)


class NetworkUnavailable(MogaoError):
    """A pretrained network is neither on the hub nor in the folder that was named."""


def standardized(rgb: Tensor) -> Tensor:
    """By ImageNet's mean and deviation."""
    mean, deviation = rgb.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (rgb - mean) / deviation


def read_weights(
    name: str, folder: PathLike | None, prefixes: tuple[str, ...], complete: Callable[[Weights], bool]
) -> Weights:
    """The tensors whose keys have one of `prefixes`, in float32. `complete` says whether they are that network's."""
    path = _download(name) if folder is None else _find(name, Path(folder).expanduser())
    check_readable(path)
    try:
        if path.suffix == ".pth":
            stored = torch.load(path, "cpu", weights_only=True)
            weights = {key: tensor.float() for key, tensor in stored.items() if key.startswith(prefixes)}
        else:
            with safe_open(path, "numpy") as file:  # as "pt", it cannot open a path that is not UTF-8
                keys = [key for key in file.keys() if key.startswith(prefixes)]  # noqa: SIM118 - not a dict
                weights = {key: torch.from_numpy(file.get_tensor(key)).float() for key in keys}
    except Exception as error:  # a damaged pickle can raise nearly any kind
        raise MogaoError(f"{path} is not a whole file of tensors and nothing else") from error
    if not complete(weights):
        raise MogaoError(f"{path} does not hold the weights of {SOURCES[name]}")
    return weights


def frozen(network: Module) -> Module:
    return network.requires_grad_(False).eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _find(name: str, folder: Path) -> Path:
    """PyTorch's published files have a hash after the name."""
    for pattern in (f"{name}.safetensors", f"{name}.pth", f"{name}-*.pth"):
        if found := sorted(folder.glob(pattern)):
            return found[0]
    raise NetworkUnavailable(f"{folder} has no weights for {name}: {_advice(name)} there")


def _download(name: str) -> Path:
    advice = f"{_advice(name)} in a folder, and name that folder with --networks"
    if name not in REPOSITORIES:
        raise NetworkUnavailable(f"{name} is never downloaded: {advice}")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORIES[name], "model.safetensors")
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(REPOSITORIES[name], "model.safetensors"))
    except Exception as error:  # the hub passes on the errors of whichever HTTP library it uses
        raise NetworkUnavailable(f"could not download {name} ({type(error).__name__}): {advice}") from error


def _advice(name: str) -> str:
    if name in REPOSITORIES:
        return f"save model.safetensors of the hub's {REPOSITORIES[name]} as {name}.safetensors"
    return f"put {PUBLISHED_FILES[name]}"
