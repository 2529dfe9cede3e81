"""Filling a wall's losses in place, tile by tile, and each at its own scale.

The network fills the outer `RIM` pixels of a loss. Whatever lies deeper comes from the same wall at half the size,
which is filled first in the same way.
"""

from collections.abc import Iterator

import numpy as np
import torch

from mogao.color.filters import luma
from mogao.conservation.restoration.distance import distance_from
from mogao.conservation.restoration.grain import find_donors, with_grain
from mogao.conservation.restoration.hatching import hatched
from mogao.conservation.restoration.inference import RIM, inpaint
from mogao.conservation.restoration.networks import PromptedNetwork
from mogao.conservation.restoration.progress import counted, part
from mogao.conservation.restoration.raster import Box, inside
from mogao.conservation.restoration.wall import INTACT, LOST, Wall, enlarged, plane
from mogao.storage import Progress

_CONTEXT = 32
"""How much of the wall around a tile the network sees. Windows lie on a grid of this step, as its levels do."""
_FADING = 0.6
"""Each halving keeps this much of the grain, since more and more of it is then the painting itself."""
_NEUTRAL_CHROMA = 0.6


def fill_neutral(wall: Wall, progress: Progress) -> None:
    """One plain tone: the wall's mean colour, muted."""
    small = wall
    while max(small.state.shape) > 2 * _CONTEXT:
        small = small.halved()
    rgb, known = small.samples
    mean = (rgb * known).sum((0, 2, 3), keepdim=True) / known.sum()
    for box in counted(list(_losses(wall)), progress):
        wall.paint(box, luma(mean).lerp(mean, _NEUTRAL_CHROMA))


def fill_paint(wall: Wall, network: PromptedNetwork, progress: Progress, hatch: bool = False, grain: float = 1) -> None:
    boxes, half = list(_losses(wall)), None
    if any(_depth(wall, box).max() > RIM for box in boxes):
        fill_paint(half := wall.halved(), network, part(progress, 0, 0.25), grain=grain * _FADING)
        progress = part(progress, 0.25, 1)
    generator = torch.Generator().manual_seed(0)
    everywhere = find_donors(*wall.samples, generator)
    for box in counted(boxes, progress):
        window = wall.state.around(box, _CONTEXT)
        rgb, depth, core = wall.rgb(window), plane(_depth(wall, window)), (..., *inside(box, window))
        known, rim = (depth == 0).float(), (depth > 0).float()
        if half is not None and (deep := depth > RIM).any():
            rgb, rim = torch.where(deep, enlarged(half.pixels, window, 2, "bicubic"), rgb), rim * ~deep
        filled = (network(inpaint, rgb, rim) if rim[core].any() else rgb)[core]
        filled = with_grain(filled, depth[core], [find_donors(rgb, known, generator), everywhere], grain, generator)
        wall.paint(box, hatched(filled, box, max(wall.state.shape)) if hatch else filled)


def _losses(wall: Wall) -> Iterator[Box]:
    """The part of each tile that has losses, if any."""
    for tile in wall.state.tiles():
        if (lost := wall.state[tile] == LOST).any():
            found = (np.flatnonzero(lost.any(axis)) // _CONTEXT * _CONTEXT + tile[1 - axis].start for axis in (1, 0))
            rows, columns = (slice(int(places[0]), int(places[-1]) + _CONTEXT) for places in found)
            yield wall.state.around((rows, columns), 0)


def _depth(wall: Wall, box: Box) -> np.ndarray:
    """The distance from intact paint, as far as a little beyond `RIM`."""
    window = wall.state.around(box, RIM + 1)
    return distance_from(wall.state[window] == INTACT)[inside(box, window)].clip(max=RIM + 1)
