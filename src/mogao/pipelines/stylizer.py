"""Painting pictures in memory."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.kernels.devices import find_device
from mogao.media.arrays import PictureLike, as_picture, same_kind
from mogao.media.pictures import is_picture
from mogao.media.tensors import check_batch_mask, from_tensor, map_pictures
from mogao.models.catalog import weights_path
from mogao.models.weights import load_painter
from mogao.pipelines.masked_styles import checked_regions
from mogao.pipelines.scale import painted_size
from mogao.pipelines.strips import paint_strips
from mogao.settings import Settings
from mogao.storage import PathLike, file_hash
from mogao.styles.catalog import BUILT_IN, DEFAULT_STYLE, check_style_path
from mogao.styles.encoded import Style, blend, encode
from mogao.styles.spec import StyleSpec, built_in_spec, picture_spec
from mogao.styles.style_file import load_style

StyleLike = Style | PictureLike | Tensor
"""An encoded style, a built-in name, a path or a picture."""


class Stylizer:
    """Load once, paint often. `model` is a weights file, a training run, or a name from `mogao models`."""

    @torch_defaults()
    def __init__(self, model: PathLike | None = None, device: str | torch.device = "cpu") -> None:
        self.device = find_device(device)
        path = weights_path(model)
        self.network = load_painter(path).to(self.device)
        self.fingerprint, self._shipped = file_hash(path), model is None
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

        An array or a tensor may be a batch, with one style and mask for all of it, or a batch of each.
        The controls are the fields of `Settings`. Where `mask` is black the picture is left alone.
        """
        return self.paint_regions(pixels, [(style, mask)], **controls)

    def paint_regions(
        self,
        pixels: PictureLike | Tensor,
        regions: Iterable[tuple[StyleLike, PictureLike | Tensor | None]],
        **controls: Any,
    ) -> Any:
        """Like a call, with a style for each mask. Where masks overlap, the later one is on top."""
        settings = Settings(**controls)

        def paint(source: PictureLike, *styles_and_masks: Any) -> Any:
            picture, styles = as_picture(source), map(self.style, styles_and_masks[::2])
            strips = paint_strips(picture, list(zip(styles, styles_and_masks[1::2], strict=True)), settings)
            return same_kind(source, strips, picture, painted_size(picture.size, settings), settings.resolution)

        listed = checked_regions(regions)
        for _, mask in listed:
            check_batch_mask(pixels, mask)
        once = [(style if getattr(style, "ndim", 0) == 4 else self.style(style), mask) for style, mask in listed]
        return map_pictures(paint, pixels, *(part for region in once for part in region))

    @torch_defaults()
    @torch.no_grad()
    def style(self, style: StyleLike | StyleSpec) -> Style:
        """Encode a built-in name, a picture, or the path of a picture or a style file, to paint with many times."""
        if isinstance(style, Style):
            if style.model != self.fingerprint:
                raise MogaoError("this style was encoded by other weights; encode it again with this Stylizer")
            return style
        if isinstance(style, StyleSpec):
            return encode(
                style.as_drawn(self.device) if self._shipped else style, self.network, self.device, self.fingerprint
            )
        if isinstance(style, str) and style in BUILT_IN:
            if style not in self._built_in:
                spec = built_in_spec(style, self.device)
                self._built_in[style] = self.style(
                    spec if self._shipped or spec.collection else spec._replace(network=None)
                )
            return self._built_in[style]
        if isinstance(style, str | os.PathLike) and not is_picture(check_style_path(style)):
            return self.style(load_style(Path(style)))
        return self.style(picture_spec(as_picture(from_tensor(style))))

    def blend(self, parts: Iterable[StyleLike | tuple[StyleLike, float]] | Mapping[Any, float]) -> Style:
        """One style from several. Each is a pair of a style and its weight, or a style alone, whose weight is 1."""
        if isinstance(parts, str | os.PathLike) or not isinstance(parts, Iterable):
            raise MogaoError("a blend needs a list of styles, or of pairs of a style and its weight")
        given: Any = parts.items() if isinstance(parts, Mapping) else parts
        pairs = [part if isinstance(part, tuple | list) else (part, 1) for part in given]
        if not all(len(pair) == 2 and isinstance(pair[1], Real | Tensor) for pair in pairs):
            raise MogaoError("a blend needs pairs of a style and a number, in that order")
        return blend([(self.style(style), float(weight)) for style, weight in pairs])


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
