"""The teachers' networks, from the model hub or from a folder."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from mogao.evaluation.pretrained import NetworkUnavailable
from mogao.kernels.devices import fast_dtype


def load_network(kind: str, repository: str, folder: Path | None, device: torch.device) -> Any:
    """The Transformers model of class `kind`, frozen and in its fastest type. In `folder`, owner/name is at name."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name = repository.partition("/")[2]
    source = repository if folder is None else folder.expanduser().absolute() / name
    model = getattr(transformers, kind)
    try:
        network, report = model.from_pretrained(source, use_safetensors=True, output_loading_info=True)
    except Exception as error:  # the hub passes on the errors of whichever HTTP library it uses
        raise NetworkUnavailable(
            f"could not load {source} ({type(error).__name__}): "
            f"run hf download {repository} --local-dir DIR/{name}, and add --networks DIR"
        ) from error
    if report["missing_keys"]:
        raise NetworkUnavailable(f"{source} does not hold the weights of {repository}")
    return network.requires_grad_(False).to(device, fast_dtype(device))


def resized(photo: np.ndarray, side: float, multiple: int) -> Tensor:
    """uint8 [H, W, 3] -> [1, 3, h, w] from 0 to 1, with about the area of a square of that side.

    A small photo is only doubled, since more would cost time and show nothing new.
    """
    height, width = photo.shape[:2]
    scale = min(side / (height * width) ** 0.5, 2)
    across, down = (max(round(n * scale / multiple), 1) * multiple for n in (width, height))
    pixels = np.array(Image.fromarray(photo).resize((across, down), Image.Resampling.BICUBIC))
    return torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255
