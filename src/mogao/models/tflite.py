"""A TFLite network, converted to a list of steps and its weights, and run by PyTorch."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.models.stored import load_tensors

FOLDER = Path(__file__).parent.parent / "assets" / "mediapipe"
KIND, FORMAT = "graph", 1


def _convolve(x: Tensor, weight: Tensor, bias: Tensor, stride: int, same: bool) -> Tensor:
    """TensorFlow's "same" padding puts the odd pixel last. Every side here is a multiple of the stride."""
    before, odd = divmod(max(weight.shape[2] - stride, 0) * same, 2)
    x = F.pad(x, [0, 1, 0, 1]) if odd else x
    return F.conv2d(x, weight, bias, stride, before, groups=x.shape[1] // weight.shape[1])


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "add": torch.add,
    "mul": torch.mul,
    "relu": F.relu,
    "relu6": F.relu6,
    "hard_swish": F.hardswish,
    "logistic": torch.sigmoid,
    "convolve": _convolve,
    "convolve_transposed": F.conv_transpose2d,
    "pad": F.pad,
    "average_pool_2d": F.avg_pool2d,
    "max_pool_2d": F.max_pool2d,
    "resize_bilinear": lambda x, size: F.interpolate(x, size, mode="bilinear"),
    "depth_to_space": lambda x, side: F.pixel_shuffle(
        x.unflatten(1, (side**2, -1)).transpose(1, 2).flatten(1, 2), side
    ),
    "reshape": lambda x, shape: x.permute(0, 2, 3, 1).reshape(len(x), *shape),
}


class Graph:
    """Each step names its operator, its inputs, its options and its output."""

    def __init__(self, path: Path) -> None:
        stored, header = load_tensors(path, KIND, FORMAT)
        self._steps: list[Any] = header["steps"]
        self._outputs: list[str] = header["outputs"]
        self._last_use = {name: i for i, step in enumerate(self._steps) for name in step[1]}
        self._weights = {}
        for name, tensor in stored.items():
            weight = tensor.float()
            self._weights[name] = weight.contiguous(memory_format=torch.channels_last) if weight.dim() == 4 else weight

    def __call__(self, pixels: np.ndarray) -> list[np.ndarray]:
        """float32 [batch, side, side, 3] -> the outputs. Those that are pictures have their channels first."""
        values = {**self._weights, "input": torch.from_numpy(pixels).permute(0, 3, 1, 2)}
        for i, (operator, inputs, options, output) in enumerate(self._steps):
            values[output] = _OPERATORS[operator](*(values[name] for name in inputs), *options)
            for name in set(inputs).difference(self._outputs):
                if self._last_use[name] == i:
                    del values[name]
        return [values[name].numpy() for name in self._outputs]


@cache
def load_graph(name: str) -> Graph:
    return Graph(FOLDER / f"{name}.safetensors")


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
