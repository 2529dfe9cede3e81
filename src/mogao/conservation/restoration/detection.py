"""Proposing a mask of cracks, flakes and scratches."""

from collections.abc import Iterator

import numpy as np

from mogao.conservation.restoration.distance import distance_from
from mogao.conservation.restoration.inference import damage_logits, push_pull
from mogao.conservation.restoration.networks import PromptedNetwork
from mogao.conservation.restoration.progress import counted, part
from mogao.conservation.restoration.raster import Raster, inside
from mogao.conservation.restoration.wall import INTACT, Wall, enlarged, plane, to_tensor
from mogao.media import profiles
from mogao.storage import Progress

_CONTEXT = 32
_SMALLEST = 512
"""A scan is also searched at a quarter of its size, for wider damage, if its shorter side then has this many pixels."""
_LOGITS = 8
"""A byte holds the logits from minus this to this."""
_SURE, _RANGE = 0.8, 8.0
"""The logit at which a pixel is damage, at the middle sensitivity, and how far the whole range moves that."""
_EDGE, _GROWTH = 2.2, 3
"""Damage spreads to pixels whose logit is this much lower, within so many pixels, so that its soft edge goes too."""


def damage_scores(wall: Wall, network: PromptedNetwork, profile: bytes | None, progress: Progress) -> Raster:
    """uint8 [height, width], higher where damage is likelier."""
    scores, wider = Raster(wall.state.shape, np.uint8), None
    if min(wall.state.shape) >= 4 * _SMALLEST:
        wider = damage_scores(wall.halved().halved(), network, profile, part(progress, 0, 0.1))
        progress = part(progress, 0.1, 1)
    for box in counted(scores.tiles(), progress):
        window = scores.around(box, _CONTEXT)
        visible, core = plane(wall.state[window] == INTACT), (..., *inside(box, window))
        if visible[core].any():
            rgb = to_tensor(profiles.to_srgb(wall.pixels[window], profile))
            logits = network(damage_logits, rgb if visible.all() else push_pull(rgb, visible))[core]
            score = (0.5 + logits / (2 * _LOGITS)).clamp(0, 1)
            if wider is not None:
                score = score.maximum(enlarged(wider, box, 4, "bilinear"))
            scores[box] = (255 * score * visible[core]).round().byte()[0, 0].numpy()
    return scores


def proposed_losses(scores: Raster, sensitivity: float) -> Iterator[np.ndarray]:
    """A bool array for each of the picture's strips. A higher sensitivity only adds to it."""
    sure = _SURE + _RANGE * (0.5 - sensitivity)
    high, low = (255 * (0.5 + logit / (2 * _LOGITS)) for logit in (sure, sure - _EDGE))
    for box in scores.bands():
        score = scores[window := scores.around(box, _GROWTH)]
        yield ((score > low) & (distance_from(score > high) <= _GROWTH))[inside(box, window)]
