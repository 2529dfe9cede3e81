"""Where wear must keep off: faces, with their eyes and mouths."""

import torch.nn.functional as F
from torch import Tensor

from mogao.color.opponent import to_opponent
from mogao.color.skin import like_skin
from mogao.models.network import CELL, CLASSES
from mogao.render.layers import RenderLayers

SHELTER_CELL = 2 * CELL
_DOUBT, _SURENESS = 0.25, 4.0  # Skin that is no likelier than the first is ignored, and the rest is multiplied.
_REACH, _NEAR = 4, 3.0  # Skin within this many cells counts this many times, which closes over an eye or a mouth.


def shelter(layers: RenderLayers) -> Tensor:
    """[batch, 1, h / SHELTER_CELL, w / SHELTER_CELL], from 0 to 1. Without classes, skin is known by its colour."""
    if layers.classes is not None:
        skin = layers.classes[:, CLASSES.index("skin"), None] + layers.classes[:, CLASSES.index("animal"), None]
    else:
        colors = to_opponent(layers.plain[:, :3, ::SHELTER_CELL, ::SHELTER_CELL].clamp(0, 1).contiguous())
        skin = like_skin(colors.transpose(0, 1)).transpose(0, 1)
    sure, side = (_SURENESS * (skin.detach() - _DOUBT)).clamp(0, 1), 2 * _REACH + 1
    around = F.avg_pool2d(F.avg_pool2d(F.pad(sure, [_REACH] * 4, "replicate"), (1, side), 1), (side, 1), 1)
    return (sure + _NEAR * around).clamp(0, 1)
