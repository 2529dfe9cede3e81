"""PyTorch tensors as pictures, and batches of pictures. This does not import PyTorch unless the caller has."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from mogao.errors import MogaoError


def from_tensor(pixels: Any) -> Any:
    """A tensor of one picture, [H, W], [C, H, W] or [1, C, H, W], as an array. Anything else passes through."""
    if not _is_tensor(pixels):
        return pixels
    planes = pixels[0] if pixels.dim() == 4 and len(pixels) == 1 else pixels[None] if pixels.dim() == 2 else pixels
    if planes.dim() != 3 or not 1 <= len(planes) <= 4:
        raise MogaoError(f"a tensor must be one picture, [1 to 4 channels, height, width], not {list(pixels.shape)}")
    return (planes.float() if planes.is_floating_point() else planes).detach().cpu().permute(1, 2, 0).numpy()


def map_pictures(function: Callable[..., Any], pixels: Any, *others: Any) -> Any:
    """`function(pixels, *others)`, for a function that takes no tensor. A tensor in gives a tensor out.

    A batch, which is a tensor of [N, C, H, W] or an array of [N, H, W, C], is done one picture at a time.
    Each of `others` is then either one for all of them, or a batch of the same length.
    """
    if not _is_batch(pixels):
        result = function(*map(from_tensor, (pixels, *others)))
        if not _is_tensor(pixels):
            return result
        planes = sys.modules["torch"].from_numpy(result).permute(2, 0, 1)
        return planes.to(pixels if pixels.is_floating_point() else pixels.device)
    if not len(pixels):
        raise MogaoError("the batch has no pictures in it")
    for other in filter(_is_batch, others):
        if len(other) not in (1, len(pixels)):
            raise MogaoError(f"a batch of {len(other)} cannot go with a batch of {len(pixels)} pictures")
    results = [
        map_pictures(function, *(x[i % len(x)] if _is_batch(x) else x for x in (pixels, *others)))
        for i in range(len(pixels))
    ]
    return (sys.modules["torch"] if _is_tensor(pixels) else np).stack(results)


def check_batch_mask(pixels: Any, mask: Any) -> None:
    """Beside a batch, a tensor of [N, H, W] could be N masks, or one mask with N channels."""
    if _is_batch(pixels) and _is_tensor(mask) and mask.dim() == 3 and len(mask) == len(pixels) > 1:
        raise MogaoError(f"give a batch of masks as [N, 1, H, W], or one for all as [H, W], not {list(mask.shape)}")


def _is_tensor(x: Any) -> bool:
    return isinstance(x, getattr(sys.modules.get("torch"), "Tensor", ()))


def _is_batch(x: Any) -> bool:
    return (_is_tensor(x) or isinstance(x, np.ndarray)) and x.ndim == 4
