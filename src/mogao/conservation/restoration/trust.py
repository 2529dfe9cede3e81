"""How far from surviving paint a fill can be trusted, measured on the wall itself.

Round holes are cut in a copy and filled. The paint that they hid then says how often the fill is wrong, by depth.
"""

import numpy as np

from mogao.color.spaces import delta_e, srgb_to_lab
from mogao.conservation.restoration.distance import distance_from
from mogao.conservation.restoration.filling import fill_paint
from mogao.conservation.restoration.overview import Overview
from mogao.conservation.restoration.scan import Scan
from mogao.conservation.restoration.wall import Wall
from mogao.media.arrays import as_picture, join

WRONG, TOLERATED = 10, 0.25
"""A pixel is wrong if it is off by this ΔE2000. Fill is trusted until more than this share of it is wrong."""
_RADIUS, _PITCH = 20, 64
_FEWEST = 30
"""A depth with fewer test pixels than this is not trusted."""


def trusted_distance(overview: Overview, scan: Scan) -> int:
    """In cells of the overview."""
    rgb, intact = overview.pixels[..., :3], overview.intact >= 0.5
    y, x = np.indices(intact.shape) % _PITCH - _PITCH // 2
    known = intact & (np.hypot(y, x) > _RADIUS)
    if not known.any():
        return 0
    wall, tested = Wall.read(as_picture(rgb), [~known], lambda share: None), intact & ~known
    fill_paint(wall, scan.inpainter(wall), lambda share: None)
    errors = delta_e(*(srgb_to_lab(pixels[tested]) for pixels in (rgb, join(wall.pixels.strips(), len(rgb)))))
    depths = distance_from(known)[tested].round()
    for depth in range(1, _RADIUS + 1):
        if len(here := errors[depths == depth]) < _FEWEST or (here > WRONG).mean() > TOLERATED:
            return depth - 1
    return _RADIUS
