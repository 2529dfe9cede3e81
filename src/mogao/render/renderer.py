"""A picture that the network has drawn, ready to be finished at any size."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from mogao.color.hsv import mix_hsv
from mogao.media import vips
from mogao.render.fused import finish_rows
from mogao.render.reference import Surface
from mogao.render.wall import STILL, Drift
from mogao.settings import Settings


@dataclass(frozen=True)
class Coat:
    """The arguments of `finish.finish`. `drawing` is [1, 4, h, w]."""

    drawing: Tensor
    table: Tensor
    surface: Surface
    drift: Drift = STILL

    def toward(self, other: "Coat", share: float) -> "Coat":
        if share == 1:
            return other
        drawing = self.drawing if self.drawing is other.drawing else self.drawing.lerp(other.drawing, share)
        surface = Surface(*(a + share * (b - a) for a, b in zip(self.surface, other.surface, strict=True)))
        return Coat(drawing, self.table.lerp(other.table, share), surface, other.drift)

    def render(self, width: int, height: int, top: int, rows: int, dtype: DTypeLike) -> np.ndarray:
        h, w = self.drawing.shape[2:]
        if width < w or height < h:  # Sampling would break the lines up.
            whole = self.render(max(w, width), max(h, height), 0, max(h, height), dtype)
            reduced = vips.resize(vips.from_array(whole), (width, height)).crop(0, top, width, rows)
            return vips.to_array(reduced).clip(0, vips.full_scale(dtype))
        out = np.empty((rows, width, 3), dtype)
        drawing = self.drawing[0].permute(1, 2, 0).contiguous().numpy()
        finish_rows(drawing, self.table.contiguous().numpy(), self.surface, (width, height), top, out, self.drift)
        return out


@dataclass(frozen=True)
class Painting:
    """`plain` is the brushwork in the photo's own colours, and `colored` the same in the style's."""

    plain: Coat
    colored: Coat
    settings: Settings

    def render(self, width: int, height: int, top: int, rows: int, dtype: DTypeLike) -> np.ndarray:
        """These rows of the picture at this size, [rows, width, 3] in sRGB. `strength` is left to the caller."""
        coat = self.plain.toward(self.colored, self.settings.color)
        shares = self.settings.hue, self.settings.saturation, self.settings.value
        if min(shares) == 1:
            return coat.render(width, height, top, rows, dtype)
        old, new = (torch.from_numpy(c.render(width, height, top, rows, np.float32)).mT for c in (self.plain, coat))
        mixed = mix_hsv(old.contiguous(), new.contiguous(), *shares).mT
        white = vips.full_scale(dtype)
        return np.ascontiguousarray((mixed if white == 1 else mixed * white + 0.5).numpy(), dtype)
