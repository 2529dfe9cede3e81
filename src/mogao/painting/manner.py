"""Reading a painter's hand from one picture."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import LUMA, luma
from mogao.color.palette import Palette
from mogao.painting.finish import Surface


def read_manner(picture: Tensor) -> Tensor:
    """[1, 3, H, W] -> the traits of `models.network.MANNER`."""
    return torch.tensor([0.5, 1.0, 0.0])


def read_surface(palette: Palette, manner: Tensor) -> Surface:
    light = palette.pigments @ torch.tensor(LUMA)
    present = (palette.shares + 1e-6).log()
    ink, plaster = ((present + sign * 15 * light).softmax(0) @ palette.pigments for sign in (-1, 1))
    return Surface(*(0.8 * ink).tolist(), *plaster.tolist(), 0.6, 0.5)
