"""Which of a recolouring's colours the reference or a pin vouches for."""

import numpy as np

from mogao.color.clusters import squared_distances
from mogao.color.spaces import delta_e
from mogao.conservation.fitting import is_monochrome
from mogao.conservation.pins import pin_colors
from mogao.conservation.regions import LoadedRegion

NO_EVIDENCE = 6.0  # ΔE2000 from the nearest known colour
_CHUNK = 8192


def lacks_evidence(lab: np.ndarray, region: LoadedRegion) -> np.ndarray:
    """CIELAB [n, 3] -> [n], true for each colour that is far from all that the references and pins show."""
    shown = region.reference_colors.colors
    only_tones = len(shown) and is_monochrome(shown)
    known = np.vstack([shown[:0] if only_tones else shown, pin_colors(region.pins)[1]])
    if not len(known):
        return np.ones(len(lab), bool)
    chunks = np.array_split(lab, len(lab) // _CHUNK + 1)
    return np.concatenate([delta_e(c, known[squared_distances(c, known).argmin(axis=1)]) for c in chunks]) > NO_EVIDENCE
