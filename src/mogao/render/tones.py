"""Moving a photo's tones and colours towards a style's, before pigments are chosen for them."""

from collections.abc import Callable

import torch
from torch import Tensor

from mogao.color.opponent import TO_OPPONENT, soft_assignment, weighted_moments
from mogao.color.palette import ColorSample, Palette

SAMPLE_SIDE = 40
"""A photo's colours are read on a grid of this many places squared."""
_KNOTS = torch.FloatTensor([[i / 8] for i in range(9)])


def exposure(sample: ColorSample) -> Tensor:
    """The gain, 1 or more, that brings an underexposed photo up to the tones that a network has learnt to draw."""
    mean, variance = weighted_moments(sample.colors.amax(1)[None], sample.weights)
    return (0.65 / (mean + 2 * variance.sqrt() + 1e-3)).clamp(1, 5)


def fit_tones(photo: ColorSample, palette: Palette) -> Callable[[Tensor], Tensor]:
    """A mural has no shadows: spread the photo's tones over the style's, and bring out the colour in the dark ones."""
    sample, weights, source_colors = TO_OPPONENT @ photo.colors.T, photo.weights, TO_OPPONENT @ palette.source_colors.T
    (mean, variance), (style_mean, style_variance) = (
        weighted_moments(sample, weights),
        weighted_moments(source_colors, palette.shares),
    )
    hold, power = palette.transport_strength, 1 / (1.15 + 1.3 * (0.55 - mean[0]).clamp(min=0))
    tones = (sample[:1] + 0.015) ** power
    center, spread = weighted_moments(tones, weights)
    contrast = ((style_variance[0].sqrt() + 0.08) / (spread.sqrt() + 0.08)).clamp(min=1 - 0.3 * hold).clamp(max=1.5)
    gain = ((style_variance[1:].sum().sqrt() + 0.05) / (variance[1:].sum().sqrt() + 0.05)).clamp(0.6, 1.6)
    pull = hold * (spread.sqrt() / 0.08).clamp(max=1)  # a blank frame keeps its tone
    shift = center + pull * (style_mean[0] - center) - contrast * center
    moves = (
        0.9
        * pull
        * _reranking(shift + contrast * tones, weights, source_colors[0].lerp(style_mean[0], -0.15), palette.shares)
    )

    def toned(points: Tensor) -> Tensor:
        lifted = (points[:1] + 0.015) ** power
        chroma = gain * (lifted + 0.1) / (points[:1] + 0.1) * (points[1:] - 0.6 * hold**2 * mean[1:])
        light = shift + contrast * lifted
        near = (1 - (light.clamp(0, 1) - _KNOTS).abs() * (len(_KNOTS) - 1)).clamp(min=0)
        return torch.cat([light + moves.T @ near, chroma + hold**2 * style_mean[1:]])

    return toned


def _reranking(tones: Tensor, weights: Tensor, wanted: Tensor, shares: Tensor) -> Tensor:
    """What to add at each knot, so that a tone ranks among the style's about as it did among the photo's."""
    ranks = ((_KNOTS - tones) / 0.07).sigmoid() @ weights[:, None]
    theirs = ((wanted[:, None] - wanted) / 0.01).sigmoid() @ shares
    return soft_assignment(-((ranks.T - theirs[:, None]) / 0.12).square()).T @ wanted[:, None] - _KNOTS
