"""The last step of a network that outputs layers: its shapes are a change to a soft copy of the photo.

So the photo's colours stay true, and its noise is gone.
"""

import numpy as np
import torch
import torch.nn.functional as F
from numpy import float32 as f32
from torch import Tensor

from mogao.kernels.devices import fusable
from mogao.kernels.jit import kernel
from mogao.kernels.texels import interpolate
from mogao.kernels.threads import parallel
from mogao.layers.basic import doubled


def refine(photo: Tensor, change: Tensor) -> Tensor:
    """[batch, 3, H, W] and the head's [batch, 16, H / 2, W / 2] -> a drawing's planes, [batch, 4, H, W] in float32."""
    if photo.shape[2:] != (2 * change.shape[2], 2 * change.shape[3]) or len(photo) != len(change):
        raise ValueError(f"a picture of {list(photo.shape)} is not a multiple of the network's stride")
    if not fusable(photo, change):
        return refine_reference(photo, change)
    photos, changes = (x.permute(0, 2, 3, 1).float().contiguous().numpy() for x in (photo, change))
    soft = np.empty((changes.shape[1] + 2, changes.shape[2] + 2, 4), f32)
    out = np.empty((*photos.shape[:3], 4), f32)
    for i in range(len(out)):
        parallel(_halved, len(soft), photos[i], soft)
        parallel(_doubled, out.shape[1], soft, changes[i], out[i])
    return torch.from_numpy(out).permute(0, 3, 1, 2)


def refine_reference(photo: Tensor, change: Tensor) -> Tensor:
    soft = F.pad(F.avg_pool2d(photo, 2).permute(0, 2, 3, 1), (0, 1)).permute(0, 3, 1, 2)
    return doubled(soft).add_(F.pixel_shuffle(change, 2).float(), alpha=0.25)


@kernel
def _halved(first: int, last: int, photo: np.ndarray, soft: np.ndarray) -> None:
    """With the border repeated once on each side."""
    for row in range(first, last):
        y = 2 * min(max(row - 1, 0), len(soft) - 3)
        upper, lower, line = photo[y], photo[y + 1], soft[row]
        for i in range(len(line) - 2):
            for c in range(3):
                line[i + 1, c] = f32(0.25) * (
                    upper[2 * i, c] + upper[2 * i + 1, c] + lower[2 * i, c] + lower[2 * i + 1, c]
                )
        for c in range(3):
            line[0, c], line[-1, c] = line[1, c], line[-2, c]
        line[:, 3] = 0


@kernel
def _doubled(first: int, last: int, soft: np.ndarray, change: np.ndarray, out: np.ndarray) -> None:
    w = soft.shape[1]
    for row in range(first, last):
        changes, line, start, down = change[row // 2], out[row], (row + 1) // 2 * w, f32(0.25 if row % 2 else 0.75)
        for i in range(len(changes)):
            for half in range(2):
                found = interpolate(soft, start + i + half, (w, 1), (down, f32(0.25 if half else 0.75)))
                for c in range(4):
                    line[2 * i + half, c] = found[c] + f32(0.25) * changes[i, 4 * c + 2 * (row & 1) + half]
