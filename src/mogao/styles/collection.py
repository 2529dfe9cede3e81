"""One style from several pictures, with no training."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch

from mogao.color.palette import find_palette, sample_colors
from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.media.folders import spread
from mogao.media.pictures import open_picture
from mogao.models.network import StyleParams
from mogao.render.layers import Surface
from mogao.styles.spec import StyleSpec, pixel_spec, style_pixels

MOST = 64
"""Of a larger collection, this many pictures are read, evenly spaced."""


@torch_defaults()
def collection_spec(paths: Sequence[Path]) -> StyleSpec:
    """The pigments of all the pictures together, their mean parameters, and the picture that is nearest to those."""
    specs, colors, failures = [], [], []
    for path in spread(paths, MOST):
        try:
            pixels = style_pixels(open_picture(path))
        except MogaoError as error:
            failures.append(error)
            continue
        specs.append(pixel_spec(pixels))
        colors.append(sample_colors(pixels, 24).visible())
    if not specs:
        raise failures[0]
    for failure in failures:
        warnings.warn(f"skipping a picture: {failure}", stacklevel=2)
    if len(specs) == 1:
        return specs[0]
    params = torch.tensor([spec.params for spec in specs])
    surface = Surface(*torch.tensor([spec.surface for spec in specs]).mean(0).tolist())
    typical = specs[int((params - params.mean(0)).norm(dim=1).argmin())]
    return StyleSpec(typical.picture, StyleParams(*params.mean(0).tolist()), find_palette(torch.cat(colors)), surface)
