"""The layers of each region of a painting, with the ground and halos that they share."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from mogao.kernels.defaults import torch_defaults
from mogao.media.masks import Mask
from mogao.pipelines.drawing import draw
from mogao.pipelines.subject.finding import find_subject
from mogao.render.ground import Subject, on_ground
from mogao.render.layers import RenderLayers
from mogao.settings import Settings
from mogao.styles.encoded import Style

DrawAll = Callable[[np.ndarray, list[Style]], list[RenderLayers]]
FindSubject = Callable[[np.ndarray, np.ndarray | None], Subject | None]


class Drawn(NamedTuple):
    layers: list[RenderLayers]
    """For each region. Those of one style are one object."""
    surrounds: bool = False
    """The alpha or the masks outline the subject, so the first region's ground also shows outside them."""


def draw_regions(
    working: np.ndarray,
    styles: Sequence[Style],
    masks: Sequence[Mask | None],
    settings: Settings,
    name: str,
    draw_all: DrawAll | None = None,
    find: FindSubject = find_subject,
) -> Drawn:
    """Each style has its mask. `name` is the picture's, for a warning.

    A video's frames depend on those before, so `draw_all` stands in for `draw`, for all the styles at once, and
    `find` is called after it.
    """
    distinct = list(dict.fromkeys(styles))
    drawn = draw_all(working, distinct) if draw_all else [draw(working, style, settings) for style in distinct]
    layers, subject = dict(zip(distinct, drawn, strict=True)), None
    if settings.ground or settings.halo:
        subject = find(working, _selected(masks, working.shape[1], working.shape[0]))
        if settings.ground and not subject:
            warnings.warn(f"{name}: no person was found to put on a ground; give a mask of the subject", stacklevel=2)
        elif settings.halo and not (subject and subject.heads):
            warnings.warn(f"{name}: no head was found to give a halo", stacklevel=2)
    if subject:
        layers = {style: _on_ground(own, subject, style, settings) for style, own in layers.items()}
    surrounds = bool(subject and subject.is_cut_out and layers[styles[0]].ground)
    return Drawn([layers[style] for style in styles], surrounds)


def _selected(masks: Sequence[Mask | None], width: int, height: int) -> np.ndarray | None:
    """What the masks select together, unless a region covers the whole picture."""
    if None in masks:
        return None
    return np.minimum(sum(mask.reduced(width, height) for mask in masks if mask), 1)


@torch_defaults()
@torch.inference_mode()
def _on_ground(layers: RenderLayers, subject: Subject, style: Style, settings: Settings) -> RenderLayers:
    pigments = torch.cat([own.palette.pigments for own in style.palettes])
    shares = torch.cat([own.share * own.palette.shares for own in style.palettes])
    return on_ground(layers, subject, pigments, shares, settings)
