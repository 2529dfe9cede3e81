"""Painting pictures in memory."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mogao.color.filters import LUMA, luma
from mogao.color.palette import GRID, exposure, fit_table
from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.kernels.devices import fast_dtype, find_device
from mogao.media.arrays import PictureLike, as_picture, same_kind
from mogao.media.pictures import is_picture
from mogao.models.weights import load_weights, weights_path
from mogao.pipelines.scale import output_size
from mogao.pipelines.strips import paint_strips
from mogao.render.reference import Surface
from mogao.render.renderer import Coat, Painting
from mogao.render.strokes import mark_fineness
from mogao.render.strokes_fused import lay_marks_fused
from mogao.render.wall import STILL, Drift, noise
from mogao.settings import Settings
from mogao.storage import PathLike, file_hash
from mogao.styles.catalog import BUILT_IN, DEFAULT_STYLE, check_style_path
from mogao.styles.spec import Part, Source, Style, blend, built_in_source, picture_source, sample_colors
from mogao.styles.style_file import load_style

StyleLike = Style | PictureLike | Tensor
"""An encoded style, a built-in name, a path or a picture."""


class Stylizer:
    """Load once, paint often. `model` is a weights file or a training run; the default is the shipped weights."""

    @torch_defaults()
    def __init__(self, model: PathLike | None = None, device: str | torch.device = "cpu") -> None:
        self.device = find_device(device)
        path = weights_path(model)
        self.network = load_weights(path).to(self.device)
        self.fingerprint = file_hash(path)
        # Once a block this large is freed, glibc reuses smaller ones and no longer faults them in afresh each call.
        np.empty(30 * 2**20, np.uint8)
        self._built_in: dict[str, Style] = {}

    def __call__(
        self,
        pixels: PictureLike | Tensor,
        style: StyleLike = DEFAULT_STYLE,
        mask: PictureLike | Tensor | None = None,
        **controls: Any,
    ) -> Any:
        """Paint a PIL picture, a NumPy HWC array or a torch CHW tensor, and return the same kind. A path gives PIL.

        The controls are the fields of `Settings`. Where `mask` is black the picture is left alone.
        """
        return self.paint_regions(pixels, [(style, mask)], **controls)

    def paint_regions(
        self,
        pixels: PictureLike | Tensor,
        regions: Sequence[tuple[StyleLike, PictureLike | Tensor | None]],
        **controls: Any,
    ) -> Any:
        """Like a call, with a style for each mask. Where masks overlap, the later one is on top."""
        settings, source = Settings(**controls), _from_tensor(pixels)
        picture = as_picture(source)
        encoded = [(self.style(style), None if mask is None else _from_tensor(mask)) for style, mask in regions]
        strips = paint_strips(self, picture, encoded, settings)
        painted = same_kind(source, strips, picture, output_size(*picture.size, settings.size))
        if not isinstance(pixels, Tensor):
            return painted
        tensor = torch.from_numpy(painted).permute(2, 0, 1).to(pixels if pixels.is_floating_point() else pixels.device)
        return tensor[None] if pixels.dim() == 4 else tensor

    @torch_defaults()
    def style(self, style: StyleLike | Source) -> Style:
        """Encode a built-in name, a picture, or the path of a picture or a style file, to paint with many times."""
        if isinstance(style, Style):
            if style.model != self.fingerprint:
                raise MogaoError("this style was encoded by other weights; encode it again with this Stylizer")
            return style
        if isinstance(style, Source):
            return self._encoded(style)
        if isinstance(style, str) and style in BUILT_IN:
            if style not in self._built_in:
                self._built_in[style] = self._encoded(built_in_source(style))
            return self._built_in[style]
        if isinstance(style, str | os.PathLike) and not is_picture(check_style_path(style)):
            return self._encoded(load_style(Path(style)))
        return self._encoded(picture_source(as_picture(_from_tensor(style))))

    def blend(self, parts: Sequence[tuple[StyleLike, float]]) -> Style:
        """One style from several, each with a weight."""
        return blend([(self.style(style), weight) for style, weight in parts])

    @torch_defaults()
    @torch.inference_mode()
    def prepare(self, working: np.ndarray, style: Style, settings: Settings, drift: Drift = STILL) -> Painting:
        """All the work that needs the whole picture. `working` is uint8 [h, w, 3|4], of `scale.working_size`."""
        plain, colored = self._drawn(working, style.parts[0], style, settings.brush, drift)
        for before, part in zip(accumulate(part.share for part in style.parts), style.parts[1:], strict=False):
            coats, share = self._drawn(working, part, style, settings.brush, drift), part.share / (before + part.share)
            plain, colored = plain.toward(coats[0], share), colored.toward(coats[1], share)
        return Painting(plain, colored, settings)

    def _drawn(self, working: np.ndarray, part: Part, style: Style, brush: float, drift: Drift) -> tuple[Coat, Coat]:
        height, width = working.shape[:2]
        stride = part.network.stride
        padded = np.pad(working[..., :3], [(0, -height % stride), (0, -width % stride), (0, 0)], "edge")
        photo = torch.from_numpy(padded).to(self.device).permute(2, 0, 1)[None].float().div_(255)
        grain = torch.from_numpy(noise(len(padded), padded.shape[1], drift)).to(self.device)[None, None]
        sample = sample_colors(working, 40)
        gain = exposure(*sample).to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, fast_dtype(self.device) == torch.bfloat16):
            drawing, fields = part.draw(photo, grain, gain)
        drawing = drawing.cpu().contiguous(memory_format=torch.channels_last)
        if fields is not None and part.swatch is not None:
            pixels, cells = (x[0].permute(1, 2, 0).cpu().contiguous().numpy() for x in (drawing, fields))
            lay_marks_fused(pixels, cells, part.swatch.numpy(), float(mark_fineness(height, width, brush)), drift)
        drawing, photo = (x[..., : max(height, 2), : max(width, 2)].cpu() for x in (drawing, photo))
        return self.coats(drawing, photo, style, *sample)

    def coats(self, drawing: Tensor, photo: Tensor, style: Style, colors: Tensor, weights: Tensor) -> tuple[Coat, Coat]:
        """The network's output in the photo's colours, and in the style's."""
        if drawing.shape[1] == 3:  # a finished picture
            bare, table, no_ink = Surface(*[0.0] * 8), torch.zeros(*GRID, 4), -torch.ones_like(drawing[:, :1])
            plain, colored = (
                torch.cat([rgb, no_ink], 1).contiguous(memory_format=torch.channels_last)
                for rgb in (photo + luma(drawing - photo), drawing)
            )
            return Coat(plain, table, bare), Coat(colored, table, bare)
        drawing = drawing.contiguous(memory_format=torch.channels_last)
        table = torch.stack([p.share * fit_table(p.palette, colors, weights, p.mixing) for p in style.palettes]).sum(0)
        ink, plaster = np.reshape(style.surface[:6], (2, 3)) @ LUMA
        gray = Surface.of([ink] * 3, [plaster] * 3, style.surface.mottle, style.surface.wear)
        return Coat(drawing, table * torch.tensor([0, 0, 0, 1]), gray), Coat(drawing, table, style.surface)

    @torch.no_grad()
    def _encoded(self, source: Source) -> Style:
        network, swatch = self.network, None
        if source.network is None:
            encoding = network.encode(source.shown_to(network).to(self.device), source.manner[None].to(self.device))
            swatch = source.swatch()
        else:
            network = network if source.collection in network.collections else source.network.to(self.device)
            encoding = network.recall(source.collection)
        parts, palettes = (
            [Part(network, encoding, swatch)],
            [source.thinned if network.reads_texture else source.pigments],
        )
        return Style(parts, palettes, source.surface, source.fingerprint(), self.fingerprint)


def stylize(
    pixels: PictureLike | Tensor,
    style: StyleLike = DEFAULT_STYLE,
    mask: PictureLike | Tensor | None = None,
    *,
    model: PathLike | None = None,
    device: str | torch.device = "cpu",
    **controls: Any,
) -> Any:
    """Paint one picture, as a `Stylizer` does. The shipped weights stay loaded between calls."""
    return (_shipped(device) if model is None else Stylizer(model, device))(pixels, style, mask, **controls)


@cache
def _shipped(device: str | torch.device) -> Stylizer:
    return Stylizer(None, device)


def _from_tensor(pixels: PictureLike | Tensor) -> PictureLike:
    if not isinstance(pixels, Tensor):
        return pixels
    planes = pixels[0] if pixels.dim() == 4 and len(pixels) == 1 else pixels[None] if pixels.dim() == 2 else pixels
    if planes.dim() != 3 or not 1 <= len(planes) <= 4:
        raise MogaoError(f"a tensor must be one picture, [1 to 4 channels, height, width], not {list(pixels.shape)}")
    return (planes.float() if planes.is_floating_point() else planes).detach().cpu().permute(1, 2, 0).numpy()
