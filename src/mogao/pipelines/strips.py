"""The one path from a picture to its painted strips, for files and for pictures in memory."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import repeat
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mogao.kernels.defaults import torch_defaults
from mogao.media import profiles, vips
from mogao.media.formats import check_size
from mogao.media.masks import Mask, MaskStack, open_mask
from mogao.media.pictures import Picture
from mogao.pipelines.canvas import Canvas
from mogao.pipelines.masked_styles import MaskedStyle, checked_regions
from mogao.pipelines.regions import DrawAll, FindSubject, draw_regions
from mogao.pipelines.scale import drawn_size, painted_size
from mogao.pipelines.subject.finding import find_subject
from mogao.render.compositing import composite
from mogao.render.ground import coverage
from mogao.settings import Settings


def paint_strips(
    picture: Picture,
    regions: Sequence[MaskedStyle],
    settings: Settings,
    draw_all: DrawAll | None = None,
    turn: AbstractContextManager[Any] | None = None,
    stack_masks: Callable[[tuple[Mask | None, ...], vips.Size], MaskStack] = MaskStack,
    find: FindSubject = find_subject,
) -> vips.Strips:
    """Like `picture.strips(painted_size(...))`, but painted. The styles are encoded ones.

    Where masks overlap, the later region is on top. `draw_all` and `find` are those of `draw_regions`. `turn` is
    held while the networks run. `stack_masks` may keep its result for the next frame.
    """
    regions, size = checked_regions(regions), painted_size(picture.size, settings)
    check_size("the output", *size)
    masks = tuple(None if mask is None else open_mask(mask, picture.size) for _, mask in regions)
    if settings.strength == 0:
        yield from ((top, strip.copy()) for top, strip in picture.strips(size))
        return
    working = picture.reduced(*drawn_size(picture.size, settings))
    with turn or nullcontext():
        drawn = draw_regions(working, [style for style, _ in regions], masks, settings, picture.name, draw_all, find)
    dtype = np.dtype(np.float32) if picture.dtype.kind == "f" else picture.dtype
    canvases = {id(layers): Canvas(layers, settings, size, dtype) for layers in drawn.layers}  # Masks may share one.

    covers_all = settings.strength == 1 and None in masks and not picture.has_alpha
    originals = repeat(None) if covers_all else (strip for _, strip in picture.strips(size))
    stacked, weights = [canvases[id(layers)] for layers in drawn.layers], stack_masks(masks, size)
    convert = partial(profiles.from_srgb, profile=picture.profile)
    for i, ((top, rows), original) in enumerate(zip(vips.cuts(*size), originals, strict=False)):
        yield top, paint_rows(original, stacked, weights[i], range(top, top + rows), drawn.surrounds, convert)


def paint_rows(
    original: np.ndarray | None,
    canvases: Sequence[Canvas],
    weights: Sequence[ArrayLike],
    rows: range,
    surrounds: bool = False,
    convert: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> np.ndarray:
    """`composite`, for these rows of some canvases. A ground that `surrounds` the subject is opaque and unmasked."""
    first, render = canvases[0], methodcaller("rows", rows.start, len(rows))
    if not surrounds:
        return composite(original, canvases, weights, render, first.settings.strength, convert)
    behind = _behind(first, rows)
    painted = composite(original, [first, *canvases], [behind, *weights], render, first.settings.strength, convert)
    if painted.shape[2] == 4:
        clear = vips.full_scale(painted.dtype) - painted[..., 3]
        painted[..., 3] += (first.settings.strength * behind * clear).astype(painted.dtype)
    return painted


@torch_defaults()
def _behind(canvas: Canvas, rows: range) -> float | np.ndarray:
    """How much of each pixel has the ground or a halo behind it."""
    assert canvas.layers.ground is not None
    return (
        1.0 if canvas.settings.ground else coverage(canvas.layers.ground.cover, canvas.size[::-1], rows)[0, 0].numpy()
    )
