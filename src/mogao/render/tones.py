"""Moving a photo's tones and colours towards a style's, before pigments are chosen for them.

The tone curve depends on the style alone, so a backdrop cannot decide a sitter's skin, and a night stays a night.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, luma
from mogao.color.opponent import soft_assignment
from mogao.color.palette import ColorSample

SAMPLE_SIDE = 40
"""A photo's colours are read on a grid of this many places squared."""
_KNOTS = 33
DRIFT_CELL = 8
"""A drawing keeps the photo's mean tone over a few cells of this many pixels."""


class Tones(NamedTuple):
    """The tone curve, in luma."""

    end_sharpness: tuple[float, float] = (-30, 16)  # how closely its ends keep to the darkest and lightest pigments
    least_slope: float = 0.1  # at black and at white, where the style's range allows it
    end_power: float = 6  # The ends' pull fades by up to this power of the distance from them.
    lift: float = 0.1  # of the middle tones, since a mural has no shadows
    usual_median: float = 0.4  # The tones of a usual photo lie about this,
    usual_spread: float = 0.13  # on a logistic curve of this scale. Each moves towards the style's tone of its rank.
    rank_softness: float = 0.16
    least_contrast: float = 0.5  # the share of every step in tone that survives all this
    reach: float = 0.3  # the most that all this may move a tone,
    skin_reach: float = 0.09  # and that of skin, unless it lies outside the style's range
    dark_skin: float = 0.48  # Below this luma, skin's reach shrinks in proportion.


class Chroma(NamedTuple):
    """How a photo's chroma is matched to a style's."""

    gains: tuple[float, float] = (0.6, 1.6)
    gain_floor: float = 0.05  # added to both deviations, so that a grey photo's noise is not amplified
    cast: float = 0.6  # the share of the photo's mean chroma that may be taken out
    shadow_floor: float = 0.1  # A shadow's chroma grows with its luma, counted from this far below black.


class Exposure(NamedTuple):
    """How a dark photo is brightened for the network, which finds few contours in the dark."""

    highlights: int = 8  # The photo's highlight is the dimmest of this many of its brightest samples,
    target: float = 0.65  # and is brought up to this.
    most_gain: float = 5


TONES, CHROMA, EXPOSURE = Tones(), Chroma(), Exposure()


def exposure(photo: ColorSample) -> Tensor:
    """The gain, 1 or more. It goes by the highlights, since a wide, dark backdrop is not underexposure."""
    visible = photo.colors.amax(1) * (photo.weights / photo.weights.max())
    return (EXPOSURE.target / (visible.topk(EXPOSURE.highlights).values[-1] + 1e-3)).clamp(1, EXPOSURE.most_gain)


def tone_curve(light: Tensor, skin: Tensor, tones: Tensor, shares: Tensor, strength: Tensor) -> Tensor:
    """Luma, [1, count], on a rising curve into a style's `tones`. Colours that may be `skin` move the least."""
    dark, white = (((shares + 1e-6).log() + end * tones).softmax(0) @ tones for end in TONES.end_sharpness)
    knots = torch.linspace(0, 1, _KNOTS)[None]
    fitted, middle = _into_range(knots, dark, white), 4 * knots * (1 - knots)
    lifted = _into_range(knots + TONES.lift * middle * (2 * knots).clamp(max=1).sqrt(), dark, white)
    move = lifted.lerp(_of_same_rank(knots, tones, shares), strength * middle) - fitted
    reach = torch.cat([torch.full_like(knots, TONES.reach), TONES.skin_reach * (knots / TONES.dark_skin).clamp(max=1)])
    room = (reach - (fitted - knots).abs()).clamp(min=0.01)
    steps = (fitted + room * (move / room).tanh()).diff().maximum(TONES.least_contrast * fitted.diff().clamp(min=1e-5))
    curves = dark + (white - dark) * F.pad(steps.cumsum(1) / steps.sum(1, keepdim=True), (1, 0))
    place = light[0].clamp(0.0, 1 - 1e-6) * (_KNOTS - 1)
    free, held = curves[:, place.long()].lerp(curves[:, place.long() + 1], place - place.floor()).split(1)
    return free.lerp(held, skin)


def _into_range(light: Tensor, dark: Tensor, white: Tensor) -> Tensor:
    """Black and white go to these ends, and the tones between move as little as they can."""
    gaps = torch.stack([dark, 1 - white]).clamp(min=1e-3)
    low, high = ((1 - TONES.least_slope) / gaps).clamp(1, TONES.end_power).unbind()
    gently = light + gaps[0] * (1 - light) ** low - gaps[1] * light**high
    return gently.lerp(dark + (white - dark) * light, (2 * gaps.sum() - 0.6).clamp(0, 1))


def _of_same_rank(light: Tensor, tones: Tensor, shares: Tensor) -> Tensor:
    ranks = ((light - TONES.usual_median) / TONES.usual_spread).sigmoid()
    theirs = ((tones[:, None] - tones) / 0.01).sigmoid() @ shares
    return tones[None] @ soft_assignment(
        (shares[:, None] + 1e-4).log() - ((ranks - theirs[:, None]) / TONES.rank_softness).square()
    )


def match_chroma(
    colors: Tensor,
    light: Tensor,
    skin: Tensor,
    photo: tuple[Tensor, Tensor],
    style: tuple[Tensor, Tensor],
    strength: Tensor,
) -> Tensor:
    """The chroma of `colors` at their new `light`, moved from a photo's mean and variance towards a style's.

    Skin takes the style's cast, and nothing that depends on the rest of the photo.
    """
    ours, theirs = (variance.sum().sqrt() + CHROMA.gain_floor for _, variance in (photo, style))
    lit = colors[1:] * ((light + CHROMA.shadow_floor) / (colors[:1] + CHROMA.shadow_floor)).clamp(min=1)
    matched = (theirs / ours).clamp(*CHROMA.gains) * (lit - CHROMA.cast * strength**2 * photo[0])
    return matched.lerp(lit, skin) + strength**2 * style[0]


def without_drift(planes: Tensor, photo: Tensor) -> Tensor:
    """A drawing's planes with the mean tones of the photo, since a network lightens what stands on a dark ground."""
    drawn, seen = (luma(F.avg_pool2d(x, DRIFT_CELL, ceil_mode=True)) for x in (planes, photo))
    change = blur(seen - drawn, 1.0).permute(0, 2, 3, 1) * planes.new_tensor([1, 1, 1, 0])
    return F.interpolate(change.permute(0, 3, 1, 2), photo.shape[2:], mode="bilinear").add_(planes)
