"""Where wear must keep off: faces, with their eyes and mouths."""

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from mogao.color.opponent import to_opponent
from mogao.color.skin import like_skin
from mogao.kernels.jit import kernel
from mogao.kernels.texels import within
from mogao.models.network import CELL, CLASSES
from mogao.render.layers import RenderLayers

SHELTER_CELL = 2 * CELL
_DOUBT, _SURENESS = 0.25, 4.0  # Skin that is no likelier than the first is ignored, and the rest is multiplied.
_REACH, _NEAR = 4, 3.0  # Skin within this many cells counts this many times, which closes over an eye or a mouth.
_SIDE, _ANIMAL, _SKIN = 2 * _REACH + 1, CLASSES.index("animal"), CLASSES.index("skin")


def skin_of(layers: RenderLayers) -> Tensor:
    """[batch, 1, h / SHELTER_CELL, w / SHELTER_CELL]: how likely a face is. Without classes, the colour tells."""
    if layers.classes is not None:
        return layers.classes[:, _ANIMAL, None] + layers.classes[:, _SKIN, None]
    colors = to_opponent(layers.plain[:, :3, ::SHELTER_CELL, ::SHELTER_CELL].clamp(0, 1).contiguous())
    return like_skin(colors.transpose(0, 1)).transpose(0, 1)


def shelter(skin: Tensor) -> Tensor:
    """The same shape, from 0 to 1."""
    sure = (_SURENESS * (skin.detach() - _DOUBT)).clamp(0, 1)
    around = F.avg_pool2d(F.avg_pool2d(F.pad(sure, [_REACH] * 4, "replicate"), (1, _SIDE), 1), (_SIDE, 1), 1)
    return (sure + _NEAR * around).clamp(0, 1)


@kernel
def shelter_texels(skin: np.ndarray) -> np.ndarray:
    """`shelter` of one [h, w], as the first channel of [h, w + 1, 4]. The last column repeats, so there are two."""
    h, w = skin.shape
    sure, texels = np.empty((h, w + _SIDE), np.float32), np.zeros((h, w + 1, 4), np.float32)
    for y in range(h):
        for x in range(w + _SIDE):
            sure[y, x] = within(_SURENESS * (skin[y, min(max(x - _REACH, 0), w - 1)] - _DOUBT), 0, 1)
    for y in range(h):
        columns = np.zeros(w + _SIDE, np.float32)
        for row in range(y - _REACH, y + _REACH + 1):
            near = sure[min(max(row, 0), h - 1)]
            for x in range(len(near)):
                columns[x] += near[x]
        for x in range(w):
            around = np.float32(0)
            for k in range(_SIDE):
                around += columns[x + k]
            texels[y, x, 0] = within(sure[y, x + _REACH] + _NEAR / _SIDE**2 * around, 0, 1)
        texels[y, w, 0] = texels[y, w - 1, 0]
    return texels
