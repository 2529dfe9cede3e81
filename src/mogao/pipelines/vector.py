"""A painting as curves: a group of shapes for each pigment, and one for the line."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.media import profiles
from mogao.media.masks import Mask
from mogao.media.pictures import Picture
from mogao.media.svg import Group
from mogao.pipelines.canvas import Canvas
from mogao.pipelines.regions import Drawn
from mogao.pipelines.scale import drawn_size
from mogao.render import parts
from mogao.render.curves import trace, trapped
from mogao.render.layers import RenderLayers
from mogao.render.separation import FINE, own_pigments, separate
from mogao.settings import Settings

_MOST_PHOTO = 0.1  # Soft masks that are meant to add up to 1 may fall this far short.
_LINE_TOLERANCE = 0.15  # A line is about two pixels of the drawing wide, so it strays less than a shape may.


def curve_groups(picture: Picture, drawn: Drawn, masks: Sequence[Mask | None], settings: Settings) -> Iterator[Group]:
    """From the bottom up. Each later region lies whole over those before, and its groups' names end in its number."""
    size, ground = drawn_size(picture.size, settings), drawn.layers[0].ground
    behind: Any = 0.0
    if drawn.surrounds and ground:
        behind = 1.0 if settings.ground else (0.5 + ground.cover[0, 0].numpy()).clip(0, 1)
    weights: list[Any] = [1.0 if mask is None else mask.reduced(*size) for mask in masks]
    alpha = np.maximum(picture.reduced(*size)[..., 3] / 255 if picture.has_alpha else 1, behind)
    if np.max(alpha - behind - sum(weights)) > _MOST_PHOTO:
        raise MogaoError("an SVG holds only curves, and the photo would show outside the mask; write a .psd or .png")
    if settings.wear:
        warnings.warn("an SVG holds only curves, so it has no wear", stacklevel=2)
    for number, (layers, weight) in enumerate(zip(drawn.layers, [1.0, *weights[1:]], strict=True), 1):
        if all(one is layers for one in drawn.layers[:number]) and number > 1:
            continue  # The first region is traced everywhere.
        border = np.minimum(weight, alpha) - 0.5
        for name, color, shapes in _region(layers, border, settings):
            if shapes:
                yield Group(name if number == 1 else f"{name}-{number}", color, shapes)


@torch_defaults()
def _region(layers: RenderLayers, border: np.ndarray, settings: Settings) -> list[Group]:
    """Cut off where `border`, a field, is below 0."""
    height, width = layers.planes.shape[2:]
    canvas, border = Canvas(layers, settings, (width, height)), np.broadcast_to(border, (height, width))
    if settings.palette:
        separations = canvas.screen_print.separations
    else:
        choose = partial(own_pigments, parts.class_map(layers, "skin"))
        separations = separate(layers, settings, choose, choose, FINE)
    shown = torch.cat([one.fields for one in separations], 1)[0].max(0).indices.unique().tolist()
    every = [
        (kind, color, field)
        for kind, (pigments, fields) in zip(("ground", "pigment")[-len(separations) :], separations, strict=True)
        for color, field in zip(pigments, fields[0].numpy(), strict=True)
    ]
    # The ground comes first, and then the inks from light to dark, as a printer lays them.
    laid = sorted((every[i] for i in shown), key=lambda one: (one[0] != "ground", -float(one[1].sum())))
    _, *spread = trapped(np.stack([field for *_, field in laid]))
    found = [
        Group(f"{kind}-{_hex(color)[1:]}", _hex(color), trace(np.minimum(field, border)))
        for (kind, color, _), field in zip(laid, [border, *spread], strict=True)
    ]
    line = np.minimum(parts.line_field(layers)[0, 0].numpy(), border)
    return [*found, Group("line", _hex(canvas.line_and_plaster()[0]), trace(line, _LINE_TOLERANCE))]


def _hex(color: torch.Tensor) -> str:
    return profiles.to_hex(color.numpy())
