"""Between Mamba's layout and the scan's, on a CPU, where PyTorch's own copy would take as long as the scan."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from mogao.kernels.jit import kernel
from mogao.kernels.simd import LANES, transpose_tile
from mogao.kernels.threads import parallel

STRIP = 64 * LANES


class Transpose(torch.autograd.Function):
    """`x.permute(1, 0, 3, 2).contiguous()`, for float32."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        view = x.permute(1, 0, 3, 2)
        if view.is_contiguous() or 0 in x.stride():  # The gradient of a sum is one number, expanded.
            return view.contiguous()
        out, strips = x.new_empty(view.shape), -(-max(x.shape[2:]) // STRIP)
        parallel(_transpose, x.shape[:2].numel() * strips, x.contiguous().numpy(force=True), out.numpy())
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return Transpose.apply(gradient)


@kernel
def _transpose(first: int, last: int, x: np.ndarray, out: np.ndarray) -> None:
    """A job is one strip along a matrix's longer side. Tiles follow that side, so that few pages are in use at once."""
    outer, inner, height, width = x.shape
    long, short = max(height, width), min(height, width)
    strips = -(-long // STRIP)
    for job in range(first, last):
        matrix, start = job // strips, job % strips * STRIP
        i, j = matrix // inner, matrix % inner
        source, target = matrix * height * width, (j * outer + i) * height * width
        for across in range(0, short, LANES):
            for along in range(start, min(start + STRIP, long), LANES):
                top, left = (along, across) if height > width else (across, along)
                if top + LANES <= height and left + LANES <= width:
                    transpose_tile(x, source + top * width + left, width, out, target + left * height + top, height)
                else:
                    for row in range(top, min(top + LANES, height)):
                        for column in range(left, min(left + LANES, width)):
                            out[j, i, column, row] = x[i, j, row, column]
