"""Layers as the rows of a picture of any size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import DTypeLike

from mogao.kernels.defaults import torch_defaults
from mogao.media import vips
from mogao.render.layers import RenderLayers
from mogao.render.renderer import Renderer
from mogao.settings import Settings


@dataclass(frozen=True)
class Canvas:
    """`size` is (width, height), and `dtype` is float32, uint8 or uint16. `strength` is left to the compositor."""

    layers: RenderLayers
    settings: Settings
    size: vips.Size
    dtype: DTypeLike = np.uint8

    def rows(self, top: int, count: int) -> np.ndarray:
        """[count, width, 3] in sRGB."""
        if self._rendered_size == self.size:
            return self._render(range(top, top + count))
        return self._reduced[top : top + count]

    @property
    def _rendered_size(self) -> vips.Size:
        """Sampling the layers at less than their own size would break the lines up."""
        height, width = self.layers.planes.shape[2:]
        return max(width, self.size[0]), max(height, self.size[1])

    @cached_property
    def _reduced(self) -> np.ndarray:
        return self._render(None)

    @torch_defaults()
    def _render(self, rows: range | None) -> np.ndarray:
        dtype = getattr(torch, np.dtype(self.dtype).name)
        planes = Renderer(self.settings)(self.layers, self._rendered_size[::-1], rows, dtype, self._resize)
        return np.ascontiguousarray(planes[0].permute(1, 2, 0).numpy())

    def _resize(self, rgb: torch.Tensor) -> torch.Tensor:
        if self._rendered_size == self.size:
            return rgb
        pixels = vips.to_array(vips.resize(vips.from_array(rgb[0].permute(1, 2, 0).numpy()), self.size))
        return torch.from_numpy(pixels.clip(0, vips.full_scale(pixels.dtype))).permute(2, 0, 1)[None]
