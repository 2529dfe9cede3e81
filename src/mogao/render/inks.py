"""Which of a few given inks each part of a painting takes.

Colours are weighted opponent ones, and columns. sources: the colour in the painting that each ink is used for
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, length
from mogao.color.opponent import IMPORTANCE, TO_OPPONENT, nearness, soft_assignment, weighted_moments
from mogao.render.separation import enlarged, nearness_to, weighted_colors


class InkChoice(NamedTuple):
    """How a painting's colours are shared among the inks."""

    sample_side: int = 128
    end_sharpness: float = 14  # how closely the painting's range of tones keeps to its darkest and lightest places
    least_range: tuple[float, float] = (0.35, 0.65)  # That range holds these, so that a night stays dark.
    cast: float = 0.6  # the share of the difference in mean chroma, between painting and inks, that is passed over
    chroma: float = 1.2  # The sources' chroma varies at most this much more than the painting's.
    softness: float = 0.004
    steps: int = 10
    drift: float = 0.5  # A source moves this far towards the colours that take it, so borders avoid flat areas.
    least_share: float = 0.5  # An ink that has less than this much of an even share is favoured,
    most_favor: float = 0.5  # by up to this share of the squared distance to the next source.


class People(NamedTuple):
    """A face takes one ink, on which its features show in darker ones. So does a head of hair."""

    reach: float = 4.0  # Its colour is the mean within about this many cells of the classes.
    grid: int = 40  # Each face is found as one connected region on a grid of this side.
    skin_evenness: float = 0.3  # What differs from that by less than this share of its luma takes the same ink,
    hair_evenness: float = 0.45
    highlights: float = 0.6  # and what is lighter counts as this much less different.
    skin_shade: float = 1.1  # A face chooses its ink as if it were this much lighter,
    hair_shade: float = 0.85  # and hair darker, so that the two stand apart.
    feature_reach: float = 4.0  # A feature is darker than the skin within about this many pixels,
    feature_depths: tuple[float, float] = (0.04, 0.22)  # by this share at least, and by this much for the darkest ink.
    lips: float = 0.7  # Redness counts as this much darkness there.
    brightest: float = 1.15  # Skin is taken as no lighter than this times its mean, or a backdrop would outline it.
    dark_penalty: float = 4.0  # against the line's own ink on a face, as a squared distance,
    cool_penalty: float = 0.12  # and against a green or blue one on a person


CHOICE, PEOPLE = InkChoice(), People()


def share_inks(inks: Tensor, skin: Tensor, hair: Tensor, picture: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A `separation.Choice` among `inks`, [count, 3], of which the first is the darkest."""
    colors, own = weighted_colors(picture), IMPORTANCE * (TO_OPPONENT @ inks.T)
    sample, shares = (F.interpolate(x, (CHOICE.sample_side,) * 2)[0].flatten(1) for x in (colors, weights + 1e-6))
    sources, favor = _fitted(own, sample, shares[0] / shares.sum())
    is_line = (torch.arange(len(inks)) == 0).float()[:, None, None]
    cool = PEOPLE.cool_penalty * (0.3 + 6 * own[1] - 9 * own[2]).clamp(0, 1)[:, None, None] * (1 - is_line)
    on_skin, on_hair = ((3 * enlarged(x, colors) - 0.6).clamp(0, 1) for x in (skin, hair))
    on_hair = on_hair * (1 - enlarged(skin, colors))
    evened = colors
    for where, on, evenness, shade, penalty in (
        (hair, on_hair, PEOPLE.hair_evenness, PEOPLE.hair_shade, cool),
        (skin, on_skin, PEOPLE.skin_evenness, PEOPLE.skin_shade, cool + PEOPLE.dark_penalty * is_line),
    ):
        mean = _local_mean(colors, where)
        chosen = soft_assignment(
            (nearness_to(shade * _per_region(mean, where), sources)[0] - penalty) / CHOICE.softness
        )
        source = enlarged(F.conv2d(chosen[None], sources[..., None, None]), colors)
        evened = evened.lerp(source, on * _is_like(colors, enlarged(mean, colors), evenness))
    light, usual = (x[:, :1] - PEOPLE.lips * x[:, 2:] for x in (colors, mean))
    light = light.minimum(PEOPLE.brightest * enlarged(usual, colors))
    evened = evened.lerp(sources[:, :1, None], _features(light) * enlarged(skin, colors).square())
    person = on_skin.maximum(on_hair)
    return inks, nearness_to(evened, sources) + (1 - person) * favor[..., None] - person * cool


def _fitted(inks: Tensor, sample: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The sources, and [count, 1] to add to each one's nearness."""
    even = torch.full_like(inks[0], 1 / inks.shape[1])
    (mean, variance), (ink_mean, ink_variance) = weighted_moments(sample, weights), weighted_moments(inks, even)
    dark, light = ((weights.log() + end * CHOICE.end_sharpness * sample[0]).softmax(0) @ sample[0] for end in (-1, 1))
    place = (inks[:1] - inks[0].min()) / (inks[0].max() - inks[0].min()).clamp(min=0.2)
    tones = torch.lerp(dark.clamp(max=CHOICE.least_range[0]), light.clamp(min=CHOICE.least_range[1]), place)
    gain = (CHOICE.chroma * (variance[1:].sum() / (ink_variance[1:].sum() + 1e-6)).sqrt()).clamp(0.1, 1.0)
    sources = start = torch.cat([tones, gain * (inks[1:] - CHOICE.cast * ink_mean[1:]) + CHOICE.cast * mean[1:]])
    favor = torch.zeros_like(even)[:, None]
    for _ in range(CHOICE.steps):
        members = soft_assignment((nearness(sample, sources) + favor) / CHOICE.softness) * weights
        used = members.sum(1) + 1e-4
        sources = start.lerp((sample @ members.T + 1e-4 * start) / used, CHOICE.drift)
        favor = favor + CHOICE.softness * (CHOICE.least_share * even / used).log()[:, None]
        apart = (sources[..., None] - sources[:, None]).square().sum(0) + torch.eye(len(even))
        favor = favor.clamp(min=0).minimum(CHOICE.most_favor * apart.amin(1, keepdim=True))
    return sources, favor


def _local_mean(colors: Tensor, where: Tensor) -> Tensor:
    """Of the colours in a class's map, at that map's size."""
    sure = where.pow(4) + 1e-6
    return blur(F.interpolate(colors, where.shape[2:], mode="bilinear") * sure, PEOPLE.reach) / blur(sure, PEOPLE.reach)


def _per_region(mean: Tensor, where: Tensor) -> Tensor:
    """One colour for each connected region, midway between its ends, so that a side light does not split a face."""
    mean, where = (F.interpolate(x, (PEOPLE.grid,) * 2, mode="bilinear") for x in (mean, where))
    inside, ends = where > 0.5, torch.cat([mean, -mean], 1)
    for _ in range(PEOPLE.grid * 3 // 4):
        ends = F.max_pool2d(torch.where(inside, ends, -2), 3, 1, 1)
    middle, sure = torch.where(inside, (ends[:, :3] - ends[:, 3:]) / 2, mean), inside + 1e-4
    return blur(middle * sure, 0.8) / blur(sure, 0.8)


def _is_like(colors: Tensor, mean: Tensor, evenness: float) -> Tensor:
    change = colors - mean
    difference = length(change) - PEOPLE.highlights * change[:, :1].relu()
    return (2 - difference / (evenness * (mean[:, :1] + 0.1))).clamp(0, 1)


def _features(light: Tensor) -> Tensor:
    around, (least, most) = blur(light, PEOPLE.feature_reach), PEOPLE.feature_depths
    return (((around - light) / (around.relu() + 0.1) - least) / (most - least)).clamp(0, 1)
