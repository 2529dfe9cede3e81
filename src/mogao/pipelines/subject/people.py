"""Which pixels are of people: what two networks say of each figure, snapped to the photo's own edges."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageFilter
from torch import Tensor

from mogao.color.filters import blur
from mogao.media import vips
from mogao.pipelines.subject.figures import Figure, find_figures
from mogao.pipelines.subject.segmenter import Box, bounds, segment
from mogao.render.ground import Head


class Outline(NamedTuple):
    """Lengths are in pixels, or in radii of the head where that is said."""

    bust: tuple[float, float, float] = (3.5, 2.2, 4.8)  # a closer crop's reach, in radii: aside, up and down
    bust_weight: float = 4.0  # of that crop round the head, against the whole photo's 1
    head_reach: tuple[float, float] = (1.5, 2.2)  # It fades out between these radii.
    body_margin: float = 0.15  # round a silhouette, for another closer crop,
    body_weight: float = 2.0
    body_reach: float = 0.3  # which fades out about this many radii from it
    pose_adds: float = 0.62  # how far the silhouettes are followed where they see more than the segmenter,
    pose_removes: float = 0.42  # where they see less,
    pose_trims: float = 0.7  # and where they see less round their own heads, at which the segmenter leaves scraps
    close_up: float = 0.2  # They count for nothing where a head's radius is this share of the photo's side.
    doubt: float = 2.0  # how far the networks' border may be out,
    head_doubt: float = 0.025  # and how much more, in radii of the smallest head
    color_reach: float = 10.0  # Each side's colour is its mean within about this distance.
    least_contrast: float = 0.01  # Sides that differ by less, as a squared distance, have no edge to snap to.
    snapping: float = 0.4
    least_island: float = 0.5  # in square radii of the smallest head
    least_hole: float = 0.12


OUTLINE = Outline()
_COARSE = 4


class People(NamedTuple):
    belief: np.ndarray
    """float32 [h, w], which is above a half on a person."""
    heads: list[Head]


def find_people(photo: Image.Image, expected: Sequence[Head] = ()) -> People | None:
    """`expected` are the heads of the frame before."""
    whole = segment(photo)
    if not (figures := find_figures(photo, whole, expected)):
        return None
    belief = _with_silhouettes(_with_closer_crops(photo, whole, figures), figures)
    doubt = OUTLINE.doubt + OUTLINE.head_doubt * min(head.radius for head, _ in figures)
    belief = _tidied(_snapped(belief, np.asarray(photo), doubt), figures)
    heads = [figure.head for figure in figures if figure.head.lies_on(belief)]
    return People(belief, heads) if heads else None


def _with_closer_crops(photo: Image.Image, whole: np.ndarray, figures: Sequence[Figure]) -> np.ndarray:
    total, weights = whole.copy(), np.ones_like(whole)
    for figure in figures:
        for box, weight in _closer_crops(figure, photo.size):
            if 0 < weight.size < whole.size:
                total[_slices(box)] += weight * segment(photo, box)
                weights[_slices(box)] += weight
    return total / weights


def _closer_crops(figure: Figure, size: tuple[int, int]) -> Iterator[tuple[Box, np.ndarray]]:
    """Each has weight only near its own figure, since the segmenter drops a neighbour whom the crop cuts through."""
    head, silhouette = figure
    bust, by_head = _bust(head, size)
    yield bust, OUTLINE.bust_weight * by_head
    if silhouette is not None and (box := bounds(silhouette > 0.5)):
        margin = OUTLINE.body_margin * max(box[2] - box[0], box[3] - box[1])
        box = _clipped(box + margin * np.array([-1, -1, 1, 1]), size)
        spread = ImageFilter.GaussianBlur(OUTLINE.body_reach * head.radius)
        nearness = np.asarray(Image.fromarray((255 * silhouette[_slices(box)]).astype(np.uint8)).filter(spread)) / 255
        yield box, OUTLINE.body_weight * (3 * nearness).clip(max=1)


def _bust(head: Head, size: tuple[int, int]) -> tuple[Box, np.ndarray]:
    """A box, and in it, 1 round the head and 0 further off."""
    box, (near, far) = _box(head, size, *OUTLINE.bust), OUTLINE.head_reach
    y, x = np.ogrid[_slices(box)]
    away = np.hypot(x - head.center.real, y - head.center.imag) / head.radius
    return box, ((far - away) / (far - near)).clip(0, 1)


def _with_silhouettes(segmented: np.ndarray, figures: Sequence[Figure]) -> np.ndarray:
    """The pose network knows limbs better, and the segmenter heads. It alone speaks for a figure with no pose."""
    posed, size = np.zeros_like(segmented), (segmented.shape[1], segmented.shape[0])
    removes = np.full_like(segmented, OUTLINE.pose_removes)
    for head, silhouette in figures:
        if silhouette is None:
            below = _slices(_box(head, size, *OUTLINE.bust[:2], math.inf))
            posed[below] = np.maximum(posed[below], segmented[below])
        else:
            np.maximum(posed, silhouette, out=posed)
            bust, by_head = _bust(head, size)
            above_chin = np.arange(bust[1], bust[3])[:, None] < head.center.imag + head.radius / 2
            removes[_slices(bust)] = np.maximum(removes[_slices(bust)], OUTLINE.pose_trims * by_head * above_chin)
    nearness = max(head.radius for head, _ in figures) / math.sqrt(segmented.size) / OUTLINE.close_up
    change = (posed - segmented) * min(max(2 - 2 * nearness, 0), 1)
    return segmented + OUTLINE.pose_adds * change.clip(min=0) + removes * change.clip(max=0)


def _snapped(belief: np.ndarray, pixels: np.ndarray, doubt: float) -> np.ndarray:
    """Near the border, a pixel leans to the side whose colour it has."""
    soft, colors = (
        blur(torch.from_numpy(belief)[None, None], doubt),
        torch.tensor(pixels).permute(2, 0, 1) / 255,
    )
    inside, outside = (_local_mean(colors[None], side.pow(8), OUTLINE.color_reach) for side in (soft, 1 - soft))
    between = inside - outside
    lean = ((2 * colors - inside - outside) * between).sum(1) / (between.square().sum(1) + OUTLINE.least_contrast)
    return (soft + OUTLINE.snapping * 4 * soft * (1 - soft) * lean.clamp(-1, 1)).clamp(0, 1)[0, 0].numpy()


def _local_mean(planes: Tensor, weight: Tensor, reach: float) -> Tensor:
    weight = weight + 1e-6
    coarse = F.avg_pool2d(torch.cat([planes * weight, weight], 1), _COARSE, ceil_mode=True)
    sums = blur(coarse, reach / _COARSE)
    return F.interpolate(sums[:, :-1] / sums[:, -1:], planes.shape[2:], mode="bilinear")


def _tidied(belief: np.ndarray, figures: Sequence[Figure]) -> np.ndarray:
    """Without pinholes, crumbs, and shapes that belong to no figure."""
    inside, size = belief > 0.5, (belief.shape[1], belief.shape[0])
    regions = vips.from_array(inside[..., None].astype(np.uint8)).labelregions().numpy().reshape(belief.shape)
    claimed = np.zeros_like(inside)
    for head, silhouette in figures:
        claimed[_slices(_box(head, size))] = True
        claimed |= silhouette is not None and silhouette > 0.5
    areas = np.bincount(regions.ravel()) / min(head.radius for head, _ in figures) ** 2
    kept = (np.bincount(regions[claimed], minlength=len(areas)) > 0) & (areas >= OUTLINE.least_island)
    wrong = np.where(inside, ~kept[regions], (areas < OUTLINE.least_hole)[regions])
    return np.where(wrong, ~inside, belief)


def _box(head: Head, size: tuple[int, int], aside: float = 0.5, up: float = 0.5, down: float = 0.5) -> Box:
    x, y = head.center.real, head.center.imag
    return _clipped([x, y, x, y] + head.radius * np.array([-aside, -up, aside, down]), size)


def _clipped(box: np.ndarray, size: tuple[int, int]) -> Box:
    left, top, right, bottom = (int(x) for x in box.clip(0, [*size, *size]))
    return left, top, right, bottom


def _slices(box: Box) -> tuple[slice, slice]:
    return slice(box[1], box[3]), slice(box[0], box[2])
