"""The one path from a picture to its painted strips, for files and for pictures in memory."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from mogao.errors import MogaoError
from mogao.media import profiles, vips
from mogao.media.arrays import PictureLike
from mogao.media.formats import check_size
from mogao.media.masks import Mask, open_mask
from mogao.media.pictures import Picture
from mogao.pipelines.scale import output_size, working_size
from mogao.render.compositing import lay
from mogao.settings import Settings

if TYPE_CHECKING:
    from mogao.pipelines.stylizer import Stylizer
    from mogao.render.renderer import Painting

Region = tuple[Any, PictureLike | Mask | None]
"""A style, and the mask that it is painted through; None for the whole picture."""


def paint_strips(
    stylizer: "Stylizer",
    picture: Picture,
    regions: Sequence[Region],
    settings: Settings,
    prepare: Callable[[np.ndarray, list[Any]], list["Painting"]] | None = None,
    turn: AbstractContextManager[Any] | None = None,
) -> vips.Strips:
    """Like `picture.strips(output_size(...))`, but painted. The styles are encoded ones.

    Where masks overlap, the later region is on top. `prepare` stands in for the stylizer's own, for all the styles at
    once: a video's frames depend on those before. `turn` is held while the network runs.
    """
    if not regions:
        raise MogaoError("there is no region to paint")
    size = output_size(*picture.size, settings.size)
    check_size("the output", *size)
    masks = [None if mask is None else open_mask(mask, picture.size) for _, mask in regions]
    if settings.strength == 0:
        yield from ((top, strip.copy()) for top, strip in picture.strips(size))
        return
    working = picture.reduced(*working_size(*picture.size, settings.size, settings.brush))
    styles = list({id(style): style for style, _ in regions}.values())  # Masks may share one.
    with turn or nullcontext():
        prepared = prepare(working, styles) if prepare else [stylizer.prepare(working, s, settings) for s in styles]
    paintings = [prepared[list(map(id, styles)).index(id(style))] for style, _ in regions]

    covers_all = settings.strength == 1 and None in masks and not picture.has_alpha
    originals = repeat(None) if covers_all else (strip for _, strip in picture.strips(size))
    weights = [repeat(1.0) if mask is None else (weight for _, weight in mask.strips(size)) for mask in masks]
    dtype = np.dtype(np.float32) if picture.dtype.kind == "f" else picture.dtype
    for (top, rows), original, *wanted in zip(vips.cuts(*size), originals, *weights, strict=False):
        paint: np.ndarray | None = None
        covered: Any = 0.0
        # From the top layer down, each takes what is left, so soft masks that add up to 1 let no photo through.
        for painting, weight in zip(reversed(paintings), reversed(wanted), strict=True):
            share = weight if paint is None else np.minimum(weight, 1 - covered)
            if np.any(share):
                layer = painting.render(*size, top, rows, dtype)
                covered = share if paint is None else covered + share
                paint = layer if paint is None else lay(paint, layer, share / np.maximum(covered, 1e-9))
        if paint is None:
            yield top, np.array(original)
        else:
            paint = profiles.from_srgb(paint, picture.profile)
            yield top, paint if original is None else lay(original, paint, settings.strength * covered)
