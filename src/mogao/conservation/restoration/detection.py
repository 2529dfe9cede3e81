"""Proposing a mask of cracks, flakes and scratches."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur
from mogao.conservation.restoration.distance import distance_from
from mogao.conservation.restoration.inference import damage_logits, push_pull
from mogao.conservation.restoration.networks import PromptedNetwork
from mogao.conservation.restoration.progress import counted, part
from mogao.conservation.restoration.raster import Box, Raster, inside
from mogao.conservation.restoration.wall import INTACT, Wall, enlarged, plane, to_pixels, to_tensor
from mogao.media import profiles
from mogao.storage import Progress

_CONTEXT = 32
_SMALLEST = 512
"""A scan is also searched at a quarter of its size, for wider damage, if its shorter side then has this many pixels."""
_LOGITS = 8
"""A byte holds the logits from minus this to this."""
_SURE, _RANGE = 1.7, 8.0
"""The logit at which a pixel is damage, at the middle sensitivity, and how far the whole range moves that."""
_EDGE, _GROWTH = 2.2, 5
"""Damage spreads to pixels whose logit is this much lower, within so many pixels."""
_MIXED = 0.12
"""A pixel beside damage goes with it if this much of its colour is the damage's, since it would tint the fill."""
_BINS = 16
_COLOR_WEIGHT, _USUAL, _COLOR_LIMITS = 0.7, -1.5, (-1.5, 3)
"""A colour's logit of being damage on this wall, less the usual one and within limits, is added with this weight."""
_PRIOR_PIXELS = 20


def damage_scores(wall: Wall, network: PromptedNetwork, profile: bytes | None, progress: Progress) -> Raster:
    """uint8 [height, width], higher where damage is likelier."""
    scores, wider = Raster(wall.state.shape, np.uint8), None
    if min(wall.state.shape) >= 4 * _SMALLEST:
        wider = damage_scores(wall.halved().halved(), network, profile, part(progress, 0, 0.1))
        progress = part(progress, 0.1, 1)
    counts = np.zeros((2, _BINS**3))
    for box in counted(scores.tiles(), part(progress, 0, 0.8)):
        window = scores.around(box, _CONTEXT)
        visible, core = plane(wall.state[window] == INTACT), (..., *inside(box, window))
        if visible[core].any():
            rgb = to_tensor(profiles.to_srgb(wall.pixels[window], profile))
            logits = network(damage_logits, rgb if visible.all() else push_pull(rgb, visible))[core]
            scores[box], bins = _score(logits[0, 0].numpy()), _bins(wall, box).ravel()
            counts += [
                np.bincount(bins, x.flatten(), _BINS**3) for x in (logits.sigmoid() * visible[core], visible[core])
            ]
    by_color, raw, scores = _color_logits(counts), scores, Raster(wall.state.shape, np.uint8)
    for box in counted(scores.tiles(), part(progress, 0.8, 1)):
        window = raw.around(box, 8)
        logits = plane((raw[window] / np.float32(127.5) - 1) * _LOGITS + by_color[_bins(wall, window)])
        logits = _with_fringe(logits, wall.rgb(window), plane(wall.state[window] == INTACT))
        score = _score(logits[0, 0].numpy()[inside(box, window)])
        if wider is not None:
            score = np.maximum(score, to_pixels(enlarged(wider, box, 4, "bilinear"), score.dtype)[..., 0])
        scores[box] = score * (wall.state[box] == INTACT)
    return scores


def proposed_losses(scores: Raster, sensitivity: float) -> Iterator[np.ndarray]:
    """A bool array for each of the picture's strips. A higher sensitivity only adds to it."""
    high, low = _score(_SURE + _RANGE * (0.5 - sensitivity) - np.array([0, _EDGE]))
    for box in scores.bands():
        score = scores[window := scores.around(box, _GROWTH)]
        yield ((score > low) & (distance_from(score > high) <= _GROWTH))[inside(box, window)]


def _with_fringe(logits: Tensor, rgb: Tensor, visible: Tensor) -> Tensor:
    """The logits, carried one pixel further where the damage has a soft edge."""
    padded = F.pad(logits.masked_fill(visible == 0, -_LOGITS), [1] * 4, "replicate")
    rows = padded[..., :-2].maximum(padded[..., 1:-1]).maximum(padded[..., 2:])
    beside = rows[:, :, :-2].maximum(rows[:, :, 1:-1]).maximum(rows[:, :, 2:])

    def mean(weight: Tensor) -> Tensor:
        sums = blur(torch.cat([rgb * weight, weight], 1) * visible, 1.1)
        return sums[:, :3] / sums[:, 3:].clamp(min=1e-6)

    damage, paint = mean((2 * logits).sigmoid()), mean((-2 * beside).sigmoid())
    contrast = damage - paint
    share = ((rgb - paint) * contrast).sum(1, keepdim=True) / (contrast.square().sum(1, keepdim=True) + 0.01)
    return torch.where(share > _MIXED, beside, logits)


def _score(logits: np.ndarray) -> np.ndarray:
    return (127.5 * (1 + logits / _LOGITS)).clip(0, 255).round().astype(np.uint8)


def _bins(wall: Wall, box: Box) -> np.ndarray:
    levels = profiles.to_8_bits(wall.pixels[box][..., :3]) // (256 // _BINS)
    return (levels[..., 0].astype(np.intp) * _BINS + levels[..., 1]) * _BINS + levels[..., 2]


def _color_logits(counts: np.ndarray) -> np.ndarray:
    """One wall's losses show one plaster. `counts` is the damaged pixels of each colour, and all pixels of it."""
    cubes = F.pad(torch.from_numpy(counts).view(2, 1, _BINS, _BINS, _BINS), [1] * 6, "replicate")
    damaged, pixels = (0.6 * counts + 0.4 * F.avg_pool3d(cubes, 3, 1).flatten(1).numpy()).astype(np.float32)
    share = (damaged + _PRIOR_PIXELS * damaged.sum() / max(pixels.sum(), 1)) / (pixels + _PRIOR_PIXELS)
    return _COLOR_WEIGHT * (torch.from_numpy(share).logit(1e-6).numpy() - _USUAL).clip(*_COLOR_LIMITS)
