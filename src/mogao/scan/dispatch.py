"""Checking a scan's inputs, and choosing its back end."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mogao.errors import MogaoError
from mogao.scan import fused, portable
from mogao.scan.orders import check_permutation


def check_ranks(**inputs: tuple[Tensor, str]) -> None:
    """Each input comes with the names of its axes."""
    for name, (x, axes) in inputs.items():
        if not isinstance(x, Tensor) or x.ndim != axes.count(",") + 1:
            raise MogaoError(f"{name} must be a tensor of shape [{axes}]")


def checked(**inputs: tuple[Tensor, Sequence[int]]) -> list[Tensor]:
    """Each input comes with its proper shape. They are returned in float32, or in float64 if any of them is."""
    device = inputs["u"][0].device
    for name, (x, shape) in inputs.items():
        if not isinstance(x, Tensor) or not x.is_floating_point():
            raise MogaoError(f"{name} must be a floating-point tensor of real numbers")
        if x.shape != shape:
            raise MogaoError(f"{name} has shape {list(x.shape)}, but u and A call for {list(shape)}")
        if x.device != device:
            raise MogaoError(f"{name} is on {x.device}, but u is on {device}")
    dtype = torch.float64 if any(x.dtype == torch.float64 for x, _ in inputs.values()) else torch.float32
    return [x.to(dtype) for x, _ in inputs.values()]


def run_scan(*inputs: Tensor, exact: bool) -> tuple[Tensor, Tensor]:
    """As `reference.scan`, on inputs that have been `checked`."""
    u, _, A, _, _, state, order = inputs
    if 0 in (*u.shape, *A.shape):
        return u * 0, state.clone()
    if fused.serves(u):
        return fused.scan(*inputs, exact)  # type: ignore[call-arg, arg-type]
    if not torch.compiler.is_compiling():
        check_permutation(order)
    return portable.scan(*inputs, exact)  # type: ignore[call-arg, arg-type]
