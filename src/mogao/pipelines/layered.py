"""A painting as the layers of a Photoshop file: ground, pigment, line and wear."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import torch

from mogao.kernels.defaults import torch_defaults
from mogao.kernels.jit import kernel
from mogao.media import profiles, vips
from mogao.media.masks import Mask, MaskStack
from mogao.media.pictures import Picture
from mogao.media.psd import LayerStrip
from mogao.pipelines.canvas import Canvas
from mogao.pipelines.regions import Drawn
from mogao.pipelines.strips import paint_rows
from mogao.render import parts
from mogao.render.compositing import composite, visible_shares
from mogao.settings import Settings

Rows = Callable[[int, int], np.ndarray]
"""(top, count) -> uint8 [count, width, 3]."""


class _Sheets(NamedTuple):
    """The colours of one region's layers, and as shades of grey, how much its ground and its line cover."""

    worn: Rows
    ground: Rows
    pigment: Rows
    line: Rows
    ground_cover: Rows
    line_cover: Rows


def layer_strips(
    picture: Picture, drawn: Drawn, masks: Sequence[Mask | None], settings: Settings, size: vips.Size
) -> Iterator[LayerStrip]:
    """Where the photo shows, it is a fifth layer, on top. The painting is whole under it."""
    distinct = {id(layers): Canvas(layers, settings, size) for layers in drawn.layers}
    sheets_of = {key: _sheets(canvas) for key, canvas in distinct.items()}
    canvases, sheets = [distinct[id(one)] for one in drawn.layers], [sheets_of[id(one)] for one in drawn.layers]
    shows_photo = settings.strength < 1 or not (None in masks or (drawn.surrounds and settings.ground))
    originals = picture.strips(size) if shows_photo or picture.has_alpha else None
    to_space, stack = partial(profiles.from_srgb, profile=picture.profile), MaskStack(masks, size)
    for i, (top, rows) in enumerate(vips.cuts(*size)):
        behind: Any = 0.0
        if drawn.surrounds:
            behind = 1.0 if settings.ground else sheets[0].ground_cover(top, rows)[..., 0] / 255
        regions, weights = [sheets[0], *sheets], [behind + 1e-6, *stack[i]]
        *colors, ground_cover, line_cover = (
            composite(None, regions, weights, methodcaller(name, top, rows)) for name in _Sheets._fields
        )
        flat, ground, pigment, line = map(to_space, colors)
        pigment, line = np.dstack([pigment, 255 - ground_cover[..., 0]]), np.dstack([line, line_cover[..., 0]])
        layers = {"Ground": ground, "Pigment": pigment, "Line": line, "Wear": _remainder(flat, ground, pigment, line)}
        if originals:
            photo = profiles.to_8_bits(next(originals)[1])
            flat = paint_rows(photo, canvases, stack[i], range(top, top + rows), drawn.surrounds, to_space)
            layers["Ground"] = np.dstack([ground, flat[..., 3:]])
            if shows_photo:
                painted = settings.strength * sum(share for _, share in visible_shares(regions, weights))
                alpha = np.broadcast_to(profiles.to_8_bits(np.atleast_2d(1 - painted)), photo.shape[:2])
                layers["Photo"] = np.dstack([photo[..., :3], alpha])
        yield flat, layers


@torch_defaults()
def _sheets(canvas: Canvas) -> _Sheets:
    """Without a ground, the bottom layer is bare plaster."""
    layers, size, clean = canvas.layers, canvas.size, canvas.settings.model_copy(update={"wear": 0.0})

    def even(color: torch.Tensor) -> Rows:
        return lambda _, count: np.tile(profiles.to_8_bits(color.numpy()), (count, size[0], 1))

    line, ground, cover = map(even, [*canvas.line_and_plaster(), torch.zeros(3)])
    if layers.ground is not None:
        ground = Canvas(parts.ground_alone(layers), clean, size).rows
        cover = Canvas(parts.with_ink(parts.stencil(layers, line=0.0, ground=1.0)), Settings(wear=0), size).rows
    return _Sheets(canvas.rows, ground, Canvas(parts.with_ink(layers), clean, size).rows, line, cover, canvas.line_rows)


@kernel
def _remainder(flat: np.ndarray, ground: np.ndarray, pigment: np.ndarray, line: np.ndarray) -> np.ndarray:
    """The most transparent RGBA layer that turns the three below it into `flat`. It so suits any finish."""
    out, under = np.zeros_like(line), np.empty(3)
    for y in range(len(flat)):
        for x in range(flat.shape[1]):
            needed = 0.0
            for c in range(3):
                below = float(ground[y, x, c])
                below += (pigment[y, x, c] - below) * pigment[y, x, 3] / 255
                under[c] = below = below + (line[y, x, c] - below) * line[y, x, 3] / 255
                change = flat[y, x, c] - below
                if abs(change) > 1.5:  # Less is rounding.
                    needed = max(needed, change / (255 - below) if change > 0 else -change / below)
            if needed:
                out[y, x, 3] = alpha = min(np.ceil(255 * needed), 255)
                for c in range(3):
                    out[y, x, c] = min(max(under[c] + (flat[y, x, c] - under[c]) * 255 / alpha + 0.5, 0), 255)
    return out
