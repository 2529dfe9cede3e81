"""Pins under a mask, which move a whole patch of paint to a new colour.

A one-to-one table must squeeze a lightened pigment past the colours above it, so it falls short and stretches the
noise. A mask says where the pigment is, so here its colours move together, and may land on those of another pigment.
"""

from typing import NamedTuple

import numpy as np

from mogao.color.clusters import cluster_colors, squared_distances
from mogao.color.spaces import delta_e
from mogao.conservation.pins import PIN_TOLERANCE

# Distances are in CIELAB times these, since a pigment's shading and lines differ from it mostly in lightness.
_AXES = np.array([0.4, 1, 1])
_NEAR = 12  # colours within this distance are one pigment
_FAR_MOVE = 20  # in plain CIELAB: a one-to-one table carries a shorter move well
_PIGMENTS, _MIN_SHARE = 24, 0.01  # how many other pigments are looked for under a mask, and how rare one may be
_BANDWIDTH = 3  # of the kernel that measures the colours' density
_OTHER_TINT = 24  # a pigment that differs by this much in a* and b* is another
_VALLEY, _RIVAL = 0.5, 0.2  # so is one with a gap below this share of its density, and with this share of the patch's
_RAMP = 0.2, 0.9  # the part of the way to another pigment over which the change dies away
_TINTS = 20, 40  # the same for a difference in a* and b*, which spares pigments that are too rare to be found
_SHADES = 30, 55  # the same for a difference in L*, on the side that the patch moves away from
_HEADROOM = 8, 25  # the least and most L* beyond the new colour into which the tones that it passes are squeezed
_SPREAD = 5  # how far in L* another pigment's own shading reaches
_FULL_TINT = 0.4  # the share of those tones that take the new a* and b* in full
_FULL_CHROMA = 0.7  # chroma fades once less than this share of the way from the new colour to white or black is left
_MOTTLING, _FULL_MOVE = 0.5, 40  # the share of its variation in a* and b* that a patch keeps when it moves this far


class Patch(NamedTuple):
    """The paint that one pin means, in CIELAB."""

    median: np.ndarray  # [3]
    members: np.ndarray  # [samples] of bool
    others: np.ndarray  # [n, 3]: the other pigments under the mask


def needs_patches(samples: np.ndarray, now: np.ndarray, was: np.ndarray) -> bool:
    """Whether a pin goes far, or changes most of what its mask shows. All are CIELAB [n, 3]."""
    far = np.linalg.norm(was - now, axis=1) > _FAR_MOVE
    fills = (_distances(samples, now) < _NEAR).mean(axis=0) > 0.75
    return bool((far | (fills & (delta_e(now, was) > PIN_TOLERANCE))).any())


def find_patches(samples: np.ndarray, now: np.ndarray) -> list[Patch]:
    """For each pin, the `samples` of a mask that are its pigment. There are none if its colour is not among them."""
    colors, shares = cluster_colors(samples, _PIGMENTS)
    common, patches = _peaks(samples[::4], colors[shares > _MIN_SHARE]), []
    for pinned, own in zip(now, _pin_shares(samples, now) > 0.5, strict=True):
        near = own & (_distances(samples, pinned[None])[:, 0] < _NEAR)
        center = np.median(samples[near], axis=0) if near.any() else pinned
        others = common[[_is_other_pigment(samples, center, color) for color in common]]
        members = own & (_kinship(samples, center, others) > 0.5) & near.any()
        patches.append(Patch(np.median(samples[members], axis=0) if members.any() else pinned, members, others))
    return patches


def move_patches(
    lab: np.ndarray, elsewhere: np.ndarray, patches: list[Patch], now: np.ndarray, was: np.ndarray
) -> np.ndarray:
    """Take each patch's median to `was`. Colours `lab` [n, 3] that belong to no patch become those in `elsewhere`."""
    out = elsewhere.copy()
    for patch, start, end, share in zip(patches, now, was, _pin_shares(lab, now), strict=True):
        # A pin that holds a colour still must not move the patch around it.
        center = patch.median if delta_e(start, end) > PIN_TOLERANCE else start
        move = end - center
        kept = 1 - (1 - _MOTTLING) * min(np.linalg.norm(move) / _FULL_MOVE, 1)
        moved = end + (lab - center) * [1, kept, kept]
        weights = _weights(lab, center, end, patch.others)
        lightness = lab[:, :1] + weights[:, :1] * move[0]
        # Near white or black there is no room for the whole chroma, and clipping would turn the hue.
        room = np.minimum(lightness / max(end[0], 1), (100 - lightness) / max(100 - end[0], 1))
        moved[:, 1:] *= (room / _FULL_CHROMA).clip(0, 1)
        out += share[:, None] * weights * (moved - elsewhere)
    return out


def _weights(lab: np.ndarray, start: np.ndarray, end: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[n, 3]: the share of a patch's move in L*, a* and b* that each colour takes.

    The tone curve's slope is 1 in the patch, so shading and lines keep their contrast. Ahead of the patch it flattens,
    but still rises, to join the tones that stay as they are. The tint holds longer, or grain would show as colour.
    """
    sign, move = 1 if end[0] >= start[0] else -1, abs(end[0] - start[0])
    ahead, beyond = (lab[:, 0] - start[0]) * sign, (others[:, 0] - end[0]) * sign - _SPREAD
    most = np.clip(100 - end[0] if sign > 0 else end[0], 1, _HEADROOM[1])
    # The curve ends short of any pigment beyond the new colour. That spares it, and keeps light and dark in order.
    room = beyond[beyond > 0].clip(_HEADROOM[0]).min(initial=most)
    passed = ahead.clip(0, move + room)
    tone = np.minimum(1 - passed**2 / ((move + room) * room + passed * move), _kinship(lab, start, others[beyond <= 0]))
    tint = np.minimum(_fade(ahead / (move + most), _FULL_TINT, 1), _kinship(lab, start, others))
    return np.stack([tone, tint, tint], axis=1) * _fade(-ahead, *_SHADES)[:, None]


def _peaks(samples: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """Mean shift: each colour climbs to a peak of the density, so a mixture at an edge is not taken for a pigment."""
    for _ in range(20):
        nearness = _nearness(colors, samples)
        colors = nearness @ samples / nearness.sum(axis=1, keepdims=True)
    return colors


def _is_other_pigment(samples: np.ndarray, center: np.ndarray, peak: np.ndarray) -> bool:
    """A peak of the density is part of the patch's shading, unless it has another tint, or is common and apart."""
    if np.linalg.norm(peak[1:] - center[1:]) > _OTHER_TINT:
        return True
    density = _nearness(np.linspace(center, peak, 12), samples).sum(axis=1)
    is_apart = np.linalg.norm((peak - center) * _AXES) > _NEAR and density.min() < _VALLEY * density[-1]
    return bool(is_apart and density[-1] > _RIVAL * density[0])


def _kinship(lab: np.ndarray, center: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[n]: 1 for the pigment at `center`, and 0 for any other. Where the two mix at an edge, it lies in between."""
    tint = np.linalg.norm(lab[:, 1:] - center[1:], axis=1)
    return np.minimum(_fade(tint, *_TINTS), _fade(_progress(lab, center, others), *_RAMP))


def _pin_shares(lab: np.ndarray, now: np.ndarray) -> np.ndarray:
    """[pins, n]: how each colour is divided among the pins."""
    shares = np.array([_fade(_progress(lab, pinned, now), 0.1, 0.9) for pinned in now])
    return shares / shares.sum(axis=0)


def _progress(lab: np.ndarray, start: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """[n]: the largest share of the way from `start` to one of `ends` that each colour has gone."""
    ways = (ends - start) * _AXES
    return (((lab - start) * _AXES) @ ways.T / ((ways**2).sum(axis=1) + 1e-9)).max(axis=1, initial=0)


def _fade(value: np.ndarray, start: float, end: float) -> np.ndarray:
    return ((end - value) / (end - start)).clip(0, 1)


def _nearness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.exp(np.maximum(squared_distances(first * _AXES, second * _AXES) / (-2 * _BANDWIDTH**2), -60))


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.sqrt(squared_distances(first * _AXES, second * _AXES))
