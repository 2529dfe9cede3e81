"""Visiting orders: for each step of a scan, the index of its token."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from mogao.errors import MogaoError


def raster(
    height: int, width: int, columns: bool = False, reverse: bool = False, device: torch.device | str = "cpu"
) -> Tensor:
    """Row by row, or column by column, over row-major tokens. The tensor is shared: do not change it."""
    build = _raster if torch.compiler.is_compiling() else _cached_raster  # traced sizes may be symbols
    return build(height, width, columns, reverse, device)


def _raster(height: int, width: int, columns: bool, reverse: bool, device: torch.device | str) -> Tensor:
    order = torch.arange(height * width, device=device)
    if columns:
        order = order.view(height, width).T.flatten()
    return order.flip(0) if reverse else order


# An order first made while painting must also serve for training.
_cached_raster = lru_cache(maxsize=64)(torch.inference_mode(False)(_raster))


_checked = WeakIdKeyDictionary()  # orders, with their versions: to read one back from a GPU stalls its queue


def check_permutation(order: Tensor) -> None:
    """The fused back ends index memory with `order`, and leave unvisited tokens unwritten."""
    version = None if order.is_cpu or order.is_inference() else order._version
    if version is not None and _checked.get(order) == version:
        return
    indices = order.numpy(force=True)
    seen = np.zeros(len(indices), bool)
    if indices.view(np.uint64).max() < len(indices):  # a negative index reads as a huge one
        seen[indices] = True
    if not seen.all():
        raise MogaoError(f"order must hold each of 0 to {len(indices) - 1} exactly once")
    if version is not None:
        _checked[order] = version
