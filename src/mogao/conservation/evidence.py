"""Which of a recolouring's colours the reference or a pin vouches for."""

from collections.abc import Sequence

import numpy as np

from mogao.color.cells import squared_distances
from mogao.color.lut import look_up
from mogao.color.spaces import delta_e
from mogao.conservation.fitting import is_monochrome
from mogao.conservation.pins import pin_colors
from mogao.conservation.regions import Layer, visible_shares
from mogao.settings import Controls

NO_EVIDENCE = 6.0  # ΔE2000 from the nearest known colour
_CHUNK = 8192


def unsupported(layers: Sequence[Layer]) -> np.ndarray:
    """[h, w] from 0 to 1 over the preview: how much of each pixel is recoloured with no evidence."""
    shares = visible_shares([layer.region.small_weights for layer in layers])
    return np.sum([share * _lacks_evidence(layer) for layer, share in zip(layers, shares, strict=True)], 0)


def _lacks_evidence(layer: Layer) -> np.ndarray:
    """Judged at full strength: a gentler preview rests on the same evidence."""
    survey, shown = layer.region.survey, layer.region.evidence.colors
    only_tones = len(shown) and is_monochrome(shown)
    known = np.vstack([shown[:0] if only_tones else shown, pin_colors(layer.pins)[1]])
    if not len(known):
        return np.ones(survey.pixels.shape[:2], bool)
    colors = look_up(layer.region.table(layer.pins, Controls()), survey.pixels)[..., :3].reshape(-1, 3)
    distances = []
    for start in range(0, len(colors), _CHUNK):
        lab = survey.gamut.to_lab(colors[start : start + _CHUNK])
        distances.append(delta_e(lab, known[squared_distances(lab, known).argmin(axis=1)]))
    return np.concatenate(distances).reshape(survey.pixels.shape[:2]) > NO_EVIDENCE
