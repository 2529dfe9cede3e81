"""Which of a few given inks each part of a painting takes.

Colours are weighted opponent ones, and columns. sources: the colour in the painting that each ink is used for
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur
from mogao.color.opponent import IMPORTANCE, TO_OPPONENT, nearness, soft_assignment, weighted_moments
from mogao.render.separation import enlarged, nearness_to, weighted_colors


class InkChoice(NamedTuple):
    """How a painting's colours are shared among the inks."""

    sample_side: int = 64
    end_sharpness: float = 14  # how closely the painting's range of tones keeps to its darkest and lightest places
    least_range: tuple[float, float] = (0.35, 0.65)  # That range holds these, so that a night stays dark.
    cast: float = 0.6  # the share of the difference in mean chroma, between painting and inks, that is passed over
    chroma: float = 1.2  # The sources' chroma varies at most this much more than the painting's.
    softness: float = 0.004
    steps: int = 10
    drift: float = 0.5  # A source moves this far towards the colours that take it, so borders avoid flat areas.
    least_share: float = 0.5  # An ink that has less than this much of an even share is favoured,
    most_favor: float = 0.6  # by up to this share of the painting's variance.


class Faces(NamedTuple):
    """A face takes one ink, on which its features show in the others."""

    reach: float = 5.0  # Its colour is the mean of the skin within about this many cells of the classes.
    evenness: float = 0.22  # What differs from that by less than this share of its luma takes the same ink,
    highlights: float = 0.5  # and what is lighter counts as this much less different.
    dark_penalty: float = 4.0  # against the line's own ink, as a squared distance,
    cool_penalty: float = 0.12  # and against a green or blue one


CHOICE, FACES = InkChoice(), Faces()


def share_inks(inks: Tensor, skin: Tensor, picture: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A `separation.Choice` among `inks`, [count, 3], of which the first is the darkest."""
    colors, own = weighted_colors(picture), IMPORTANCE * (TO_OPPONENT @ inks.T)
    sample, shares = (F.interpolate(x, (CHOICE.sample_side,) * 2)[0].flatten(1) for x in (colors, weights + 1e-6))
    sources, favor = _fitted(own, sample, shares[0] / shares.sum())
    near = nearness_to(_even_faces(colors, skin, own, sources), sources)
    return inks, near + favor[..., None]


def _fitted(inks: Tensor, sample: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The sources, and [count, 1] to add to each one's nearness."""
    even = torch.full_like(inks[0], 1 / inks.shape[1])
    (mean, variance), (ink_mean, ink_variance) = weighted_moments(sample, weights), weighted_moments(inks, even)
    dark, light = ((weights.log() + end * CHOICE.end_sharpness * sample[0]).softmax(0) @ sample[0] for end in (-1, 1))
    place = (inks[:1] - inks[0].min()) / (inks[0].max() - inks[0].min()).clamp(min=0.2)
    tones = torch.lerp(dark.clamp(max=CHOICE.least_range[0]), light.clamp(min=CHOICE.least_range[1]), place)
    gain = (CHOICE.chroma * (variance[1:].sum() / (ink_variance[1:].sum() + 1e-6)).sqrt()).clamp(0.1, 1)
    sources = start = torch.cat([tones, gain * (inks[1:] - CHOICE.cast * ink_mean[1:]) + CHOICE.cast * mean[1:]])
    favor = torch.zeros_like(even)[:, None]
    for _ in range(CHOICE.steps):
        members = soft_assignment((nearness(sample, sources) + favor) / CHOICE.softness) * weights
        used = members.sum(1) + 1e-4
        sources = start.lerp((sample @ members.T + 1e-4 * start) / used, CHOICE.drift)
        favor = favor + CHOICE.softness * (CHOICE.least_share * even / used).log()[:, None]
        favor = favor.clamp(min=0).minimum(CHOICE.most_favor * variance.sum())
    return sources, favor


def _even_faces(colors: Tensor, skin: Tensor, inks: Tensor, sources: Tensor) -> Tensor:
    """The colours, with plain skin moved to the source of its ink."""
    sure = skin.pow(4) + 1e-6
    mean = blur(F.interpolate(colors, skin.shape[2:], mode="bilinear") * sure, FACES.reach) / blur(sure, FACES.reach)
    cool = (0.3 + 6 * inks[1] - 9 * inks[2]).clamp(0, 1)
    penalty = FACES.cool_penalty * cool + FACES.dark_penalty * (torch.arange(len(cool)) == 0)
    chosen = soft_assignment((nearness_to(mean, sources)[0] - penalty[:, None, None]) / CHOICE.softness)
    mean, source, skin = (enlarged(x, colors) for x in (mean, F.conv2d(chosen[None], sources[..., None, None]), skin))
    change = colors - mean
    difference = change.square().sum(1, keepdim=True).sqrt() - FACES.highlights * change[:, :1].relu()
    is_plain = (2 - difference / (FACES.evenness * (mean[:, :1] + 0.1))).clamp(0, 1)
    return colors.lerp(source, is_plain * (3 * skin - 0.6).clamp(0, 1))
