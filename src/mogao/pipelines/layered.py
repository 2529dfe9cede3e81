"""A painting as the layers of a Photoshop file: ground, pigment, line and wear."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch

from mogao.kernels.defaults import torch_defaults
from mogao.kernels.jit import kernel
from mogao.media import profiles, vips
from mogao.media.masks import Mask, MaskStack
from mogao.media.pictures import Picture
from mogao.media.psd import LayerStrip
from mogao.pipelines.canvas import Canvas
from mogao.render import parts
from mogao.render.compositing import composite, visible_shares
from mogao.render.layers import RenderLayers
from mogao.settings import Settings

Rows = Callable[[int, int], np.ndarray]
"""(top, count) -> uint8 [count, width, 3]."""


def layer_strips(
    picture: Picture, drawn: Sequence[RenderLayers], masks: Sequence[Mask | None], settings: Settings, size: vips.Size
) -> Iterator[LayerStrip]:
    """`drawn` has each region's layers. Where the photo shows, it is a fifth layer on top, and hides the paint."""
    sheets, stack = [_sheets(layers, settings, size) for layers in drawn], MaskStack(masks, size)
    shows_photo = settings.strength < 1 or None not in masks
    originals = picture.strips(size) if shows_photo or picture.has_alpha else None
    to_space = partial(profiles.from_srgb, profile=picture.profile)
    for i, (top, rows) in enumerate(vips.cuts(*size)):
        weights = stack[i]
        everywhere = [np.asarray(weights[0]) + 1e-6, *weights[1:]]  # The paint goes on under the photo.
        strip = {
            name: composite(None, sheets, everywhere, lambda one: one[name](top, rows))  # noqa: B023
            for name in sheets[0]
        }
        ground, pigment, line, flat = (to_space(strip[name]) for name in ("ground", "pigment", "line", "flat"))
        layers = {
            "Ground": ground,
            "Pigment": np.dstack([pigment, 255 - strip["ground cover"][..., 0]]),
            "Line": np.dstack([line, strip["line cover"][..., 0]]),
        }
        layers["Wear"] = _remainder(flat, *layers.values())
        if originals:
            original = profiles.to_8_bits(next(originals)[1])
            share = settings.strength * sum(share for _, share in visible_shares(sheets, weights))
            flat = composite(original, [flat], [share], np.asarray)
            layers["Ground"] = np.dstack([ground, original[..., 3:]])
            if shows_photo:
                alpha = np.broadcast_to(profiles.to_8_bits(np.atleast_2d(1 - share)), (rows, size[0]))
                layers["Photo"] = np.dstack([original[..., :3], alpha])
        yield flat, layers


@torch_defaults()
def _sheets(layers: RenderLayers, settings: Settings, size: vips.Size) -> dict[str, Rows]:
    """The colours of each layer, and as shades of grey, how much the ground and the line cover."""
    whole, clean = Canvas(layers, settings, size), settings.model_copy(update={"wear": 0.0})
    black, plain = torch.zeros(3), Settings(wear=0)

    def even(color: torch.Tensor) -> Rows:
        return lambda _, count: np.tile(profiles.to_8_bits(color.numpy()), (count, size[0], 1))

    line, plaster = whole.line_and_plaster()
    sheets = {"ground": even(plaster), "ground cover": even(black), "line": even(line), "line cover": whole.line_rows}
    if layers.ground is not None:
        dark = parts.with_ink(parts.in_colors(layers, torch.zeros_like(layers.planes[:, :3]), black, black))
        white = layers.ground._replace(planes=dark.planes + torch.tensor([1, 1, 1, 0])[:, None, None])
        sheets["ground"] = Canvas(parts.ground_alone(layers), clean, size).rows
        sheets["ground cover"] = Canvas(dark._replace(ground=white), plain, size).rows
    return sheets | {"pigment": Canvas(parts.with_ink(layers), clean, size).rows, "flat": whole.rows}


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
