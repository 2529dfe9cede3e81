"""A painting as curves: a group of shapes for each pigment, and one for the line."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch

from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.media import profiles, vips
from mogao.media.masks import Mask
from mogao.media.pictures import Picture
from mogao.media.svg import Group
from mogao.pipelines.canvas import Canvas
from mogao.render import parts
from mogao.render.curves import trace, trapped
from mogao.render.layers import RenderLayers
from mogao.render.separation import FINE, own_pigments, separate
from mogao.settings import Settings

_LINE_TOLERANCE = 0.15  # A line is about two pixels of the drawing wide, so it strays less than a shape may.


def borders(picture: Picture, masks: Sequence[Mask | None], settings: Settings, size: vips.Size) -> list[np.ndarray]:
    """For each region, a field of this size that is above 0 where it is painted. What curves cannot show is refused."""
    if settings.strength < 1:
        raise MogaoError("an SVG holds only curves, and a strength below 1 would show the photo; write a .psd or .png")
    weights = [np.ones(size[::-1], np.float32) if mask is None else mask.reduced(*size) for mask in masks]
    if np.min(sum(weights)) < 0.9:
        raise MogaoError("an SVG holds only curves, and the photo would show outside the mask; write a .psd or .png")
    if settings.wear:
        warnings.warn("an SVG holds only curves, so it has no wear", stacklevel=2)
    alpha = picture.reduced(*size)[..., 3] / 255 if picture.has_alpha else 1
    return [np.minimum(weight, alpha) - 0.5 for weight in (np.ones_like(weights[0]), *weights[1:])]


def groups(drawn: Sequence[RenderLayers], fields: Sequence[np.ndarray], settings: Settings) -> Iterator[Group]:
    """From the bottom up. `fields` are the regions' `borders`. The names of later regions' groups end in a number."""
    for number, (layers, border) in enumerate(zip(drawn, fields, strict=True), 1):
        for name, color, shapes in _region(layers, border, settings):
            if shapes:
                yield Group(name if number == 1 else f"{name}-{number}", color, shapes)


@torch_defaults()
def _region(layers: RenderLayers, border: np.ndarray, settings: Settings) -> list[Group]:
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
    return "#" + profiles.to_8_bits(color.numpy()).tobytes().hex()
