"""Autograd for the fused back ends, and the operators through which compile and export see them."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from mogao.scan.orders import check_permutation

_HAS_TRITON = find_spec("triton") is not None


def serves(u: Tensor) -> bool:
    return u.dtype == torch.float32 and (u.is_cpu or (u.is_cuda and _HAS_TRITON))


def _back_end(u: Tensor) -> ModuleType:
    return import_module("mogao.scan.cpu" if u.is_cpu else "mogao.scan.gpu")


def _forward(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, state: Tensor, order: Tensor,
    keep: bool, exact: bool = True,
) -> tuple[Tensor, Tensor, Tensor]:  # fmt: skip
    check_permutation(order)
    return _back_end(u).forward(u, delta, A, B, C, state, order, keep, exact)


def _backward(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, order: Tensor,
    checkpoints: Tensor, dy: Tensor, dlast: Tensor, exact: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:  # fmt: skip
    if not checkpoints.numel():  # the graph was traced without gradients
        raise RuntimeError("this scan kept no checkpoints")
    return _back_end(u).backward(u, delta, A, B, C, order, checkpoints, dy, dlast, exact)


forward_op = torch.library.custom_op("mogao::selective_scan", _forward, mutates_args=())
backward_op = torch.library.custom_op("mogao::selective_scan_backward", _backward, mutates_args=())


@forward_op.register_fake
def _(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    state: Tensor,
    order: Tensor,
    keep: bool,
    exact: bool = True,
) -> Any:
    return u.new_empty(u.shape), u.new_empty(state.shape), u.new_empty(_back_end(u).checkpoint_shape(u, A, keep))


@backward_op.register_fake
def _(*inputs: Tensor) -> Any:
    return tuple(x.new_empty(x.shape) for x in (*inputs[:5], inputs[8]))


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.mark_non_differentiable(output[2])
    ctx.save_for_backward(*inputs[:5], inputs[6], output[2])
    ctx.exact = inputs[8]


forward_op.register_autograd(
    lambda ctx, dy, dlast, _: (*backward_op(*ctx.saved_tensors, dy, dlast, ctx.exact), None, None, None),
    setup_context=_save,
)


class _Eager(torch.autograd.Function):
    """The same as `forward_op`, whose first call would spend a second on importing the compiler."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> tuple[Tensor, Tensor]:
        output = _forward(*inputs)
        ctx.save_for_backward(*inputs[:5], inputs[6], output[2])
        ctx.exact = inputs[8]
        return output[:2]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor, dlast: Tensor) -> tuple[Tensor | None, ...]:
        return *_backward(*ctx.saved_tensors, dy, dlast, ctx.exact), None, None, None  # type: ignore[call-arg]


def scan(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, state: Tensor, order: Tensor, exact: bool = True
) -> tuple[Tensor, Tensor]:
    """As `reference.scan`, for float32."""
    inputs = u, delta, A, B, C, state
    keep = torch.is_grad_enabled() and any(x.requires_grad for x in inputs)
    if torch.compiler.is_compiling():
        return forward_op(*inputs, order, torch.is_grad_enabled(), exact)[:2]
    return _Eager.apply(*inputs, order, True, exact) if keep else _forward(*inputs, order, False, exact)[:2]
