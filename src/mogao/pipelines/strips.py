"""The one path from a picture to its painted strips, for files and for pictures in memory."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import repeat
from operator import methodcaller
from typing import Any

import numpy as np

from mogao.media import profiles, vips
from mogao.media.formats import check_size
from mogao.media.masks import Mask, MaskStack, open_mask
from mogao.media.pictures import Picture
from mogao.pipelines.canvas import Canvas
from mogao.pipelines.drawing import draw
from mogao.pipelines.masked_styles import MaskedStyle, checked_regions
from mogao.pipelines.scale import drawn_size, painted_size
from mogao.render.compositing import composite
from mogao.render.layers import RenderLayers
from mogao.settings import Settings
from mogao.styles.encoded import Style


def paint_strips(
    picture: Picture,
    regions: Sequence[MaskedStyle],
    settings: Settings,
    draw_all: Callable[[np.ndarray, list[Style]], list[RenderLayers]] | None = None,
    turn: AbstractContextManager[Any] | None = None,
    stack_masks: Callable[[tuple[Mask | None, ...], vips.Size], MaskStack] = MaskStack,
) -> vips.Strips:
    """Like `picture.strips(painted_size(...))`, but painted. The styles are encoded ones.

    Where masks overlap, the later region is on top. `draw_all` stands in for `drawing.draw`, for all the styles at
    once: a video's frames depend on those before. `turn` is held while the network runs. `stack_masks` may keep
    its result for the next frame.
    """
    regions, size = checked_regions(regions), painted_size(picture.size, settings)
    check_size("the output", *size)
    masks = tuple(None if mask is None else open_mask(mask, picture.size) for _, mask in regions)
    if settings.strength == 0:
        yield from ((top, strip.copy()) for top, strip in picture.strips(size))
        return
    working = picture.reduced(*drawn_size(picture.size, settings))
    styles = list(dict.fromkeys(style for style, _ in regions))  # Masks may share one.
    with turn or nullcontext():
        drawn = draw_all(working, styles) if draw_all else [draw(working, style, settings) for style in styles]
    dtype = np.dtype(np.float32) if picture.dtype.kind == "f" else picture.dtype
    canvases = {style: Canvas(layers, settings, size, dtype) for style, layers in zip(styles, drawn, strict=True)}

    covers_all = settings.strength == 1 and None in masks and not picture.has_alpha
    originals = repeat(None) if covers_all else (strip for _, strip in picture.strips(size))
    stacked, weights = [canvases[style] for style, _ in regions], stack_masks(masks, size)
    convert = partial(profiles.from_srgb, profile=picture.profile)
    for i, ((top, rows), original) in enumerate(zip(vips.cuts(*size), originals, strict=False)):
        yield top, composite(original, stacked, weights[i], methodcaller("rows", top, rows), settings.strength, convert)
