"""Layers as the rows of a picture of any size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import DTypeLike

from mogao.kernels.defaults import torch_defaults
from mogao.media import vips
from mogao.render import parts
from mogao.render.finish import quantize
from mogao.render.layers import RenderLayers
from mogao.render.renderer import Renderer
from mogao.render.screen_print import ScreenPrint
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

    @torch_defaults()
    def line_rows(self, top: int, count: int) -> np.ndarray:
        """uint8 [count, width, 3]: the line alone, unworn, as white on black."""
        if self.settings.palette:
            covered = self.screen_print.line_coverage(self.size[::-1], range(top, top + count))
            return quantize(covered, torch.uint8)[0, 0, ..., None].numpy().repeat(3, 2)
        return self._line_alone.rows(top, count)

    @torch_defaults()
    def line_and_plaster(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Their colours, as RGB from 0 to 1."""
        if self.settings.palette:
            return self.screen_print.inks[0], self.screen_print.inks[-1]
        inked = Renderer(self.settings.model_copy(update={"wear": 0.0}))(parts.with_ink(self.layers, 1))
        return inked[0, :, 0, 0], self.layers.colored(self.settings.color).surface[0, 3:6]

    @cached_property
    def screen_print(self) -> ScreenPrint:
        return ScreenPrint(self.layers, self.settings)

    @cached_property
    def _line_alone(self) -> "Canvas":
        return Canvas(parts.stencil(self.layers, line=1.0, ground=0.0), Settings(wear=0), self.size)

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
        if self.settings.palette:
            planes = quantize(self.screen_print(self.size[::-1], rows, self._rendered_size[::-1], self._resize), dtype)
        else:
            planes = Renderer(self.settings)(self.layers, self._rendered_size[::-1], rows, dtype, self._resize)
        return np.ascontiguousarray(planes[0].permute(1, 2, 0).numpy())

    def _resize(self, rgb: torch.Tensor) -> torch.Tensor:
        if self._rendered_size == self.size:
            return rgb
        pixels = vips.to_array(vips.resize(vips.from_array(rgb[0].permute(1, 2, 0).numpy()), self.size))
        return torch.from_numpy(pixels.clip(0, vips.full_scale(pixels.dtype))).permute(2, 0, 1)[None]
