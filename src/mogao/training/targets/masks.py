"""A photo's masks, and the regions and contours that they make."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage

LOGIT_LIMIT, LOGIT_STEP = 8, 0.25
Shape = tuple[int, int]
"""Height and width."""


@dataclass(frozen=True)
class Masks:
    """Objects and their parts, which may overlap. The best come first."""

    logits: np.ndarray
    """int8 [n, h, w] in steps of `LOGIT_STEP`, over the whole photo. A border lies where they cross zero."""
    scores: np.ndarray
    """[n]: the IoU that the teacher expects with the true shape."""
    stabilities: np.ndarray
    """[n]: the share of the mask that stays when its threshold rises from -1 to 1."""

    def select(self, min_score: float = 0.8, min_stability: float = 0.85, min_area: float = 0) -> "Masks":
        """The confident ones. `min_area` is a share of the photo."""
        areas = (self.logits > 0).mean((1, 2))
        kept = (self.scores >= min_score) & (self.stabilities >= min_stability) & (areas >= min_area)
        return Masks(self.logits[kept], self.scores[kept], self.stabilities[kept])

    def at(self, shape: Shape) -> np.ndarray:
        """bool [n, H, W], with smooth borders at any size."""
        masks = np.empty((len(self.logits), *shape), bool)
        for mask, logits in zip(masks, self.logits, strict=True):
            mask[:] = resampled(logits[None], shape)[0] > 0
        return masks

    def contours(self, shape: Shape) -> np.ndarray:
        """float32 [H, W]: how many masks have a border at each pixel, blurred so that borders which agree add up."""
        votes, masks = np.zeros(shape, np.float32), self.at(shape)
        for votes_view, masks_view in (votes, masks), (votes.T, masks.transpose(0, 2, 1)):
            halves = (masks_view[:, 1:] != masks_view[:, :-1]).sum(0, np.float32) / 2
            votes_view[1:] += halves
            votes_view[:-1] += halves
        return ndimage.gaussian_filter(votes, 1)


def resampled(planes: np.ndarray, shape: Shape) -> np.ndarray:
    """[n, h, w] -> float32 [n, H, W], bilinearly."""
    return F.interpolate(torch.from_numpy(planes).float()[None], shape, mode="bilinear")[0].numpy()


def finest_regions(masks: np.ndarray) -> np.ndarray:
    """bool [n, H, W] -> [H, W]: one more than the index of the smallest mask at each pixel, or 0 if there is none."""
    regions = np.zeros(masks.shape[1:], np.intp)
    for index in np.argsort([-np.count_nonzero(mask) for mask in masks], kind="stable"):
        regions[masks[index]] = index + 1
    return regions


def region_means(regions: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """[H, W] and [n, H, W] -> [n, H, W], with each plane's mean over each region."""
    areas = np.bincount(regions.ravel()).clip(1)
    means = np.stack([np.bincount(regions.ravel(), plane.ravel()) / areas for plane in planes])
    return means.astype(planes.dtype)[:, regions]


def upsampled_within(regions: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """[H, W] and [n, h, w] -> [n, H, W]. A pixel averages the cells near it, by how much its region fills each."""
    count, height, width = planes.shape
    down, across = ((np.arange(n) + 0.5) * cells / n for n, cells in zip(regions.shape, (height, width), strict=True))
    cells = down.astype(int)[:, None] * width + across.astype(int)
    first = regions * height * width
    filled = np.bincount((first + cells).ravel(), minlength=first.max() + height * width).reshape(-1, height * width)
    shares = ((filled / filled.sum(0).clip(1)) ** 2).astype(np.float32).ravel()
    values = np.vstack([planes.reshape(count, -1), np.ones(height * width)]).T.astype(np.float32, order="C")
    total = np.zeros((*regions.shape, count + 1), np.float32)
    for (rows, row_weights), (columns, column_weights) in product(_taps(down, height), _taps(across, width)):
        cells = rows[:, None] * width + columns
        total += (shares[first + cells] * row_weights[:, None] * column_weights)[..., None] * values[cells]
    return (total[..., :-1] / total[..., -1:]).transpose(2, 0, 1)


def _taps(places: np.ndarray, cells: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The three cells nearest each place, with the weights of a tent that ends where they change."""
    nearest = [places.astype(int) + step for step in (-1, 0, 1)]
    return [(near.clip(0, cells - 1), (1.5 - abs(near + 0.5 - places)).astype(np.float32)) for near in nearest]
