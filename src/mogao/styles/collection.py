"""One style from several pictures, with no training."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch

from mogao.color.palette import find_palette
from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.media.folders import spread
from mogao.media.pictures import open_picture
from mogao.render.reference import Surface
from mogao.styles.spec import SIDE, Source, picture_source, sample_colors, shaded

MOST = 64
"""Of a larger collection, this many pictures are read, evenly spaced."""


@torch_defaults()
def collection_source(paths: Sequence[Path]) -> Source:
    """The pigments of all the pictures together, their mean hand, and the picture that is nearest to that hand."""
    sources, colors, failures = [], [], []
    for path in spread(paths, MOST):
        try:
            picture = open_picture(path)
            source, (sample, weights) = picture_source(picture), sample_colors(picture.reduced(SIDE, SIDE), 24)
        except MogaoError as error:
            failures.append(error)
            continue
        sources.append(source)
        colors.append(sample[weights >= weights.max() / 2])
    if not sources:
        raise failures[0]
    for failure in failures:
        warnings.warn(f"skipping a picture: {failure}", stacklevel=2)
    if len(sources) == 1:
        return sources[0]
    manner = torch.stack([source.manner for source in sources]).mean(0)
    surface = Surface(*torch.tensor([source.surface for source in sources]).mean(0).tolist())
    typical = min(sources, key=lambda source: float(source.manner.dist(manner)))
    return Source(typical.picture, manner, find_palette(shaded(torch.cat(colors))), surface)
