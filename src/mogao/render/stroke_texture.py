"""A stroke texture: a seamless tile of a style picture's own brushwork, quilted from the parts that show no subject."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, luma, slopes, structure

TEXTURE_SIDE = 384
TEXTURE_SOURCE_SIDE = 512
"""The marks have the size that they would have in a picture of this many pixels squared."""
_STEP, _PATCH = 32, 44
"""Patches overlap, so each fades into the next."""
_BLOCK = 16  # The picture is judged in blocks of this many pixels.
_COUNT = (TEXTURE_SIDE // _STEP) ** 2


class Quilting(NamedTuple):
    """How the patches of a stroke texture are chosen and laid."""

    best_share: float = 0.25  # Patches come from this share of the picture's places.
    peak_cost: float = 0.8  # of a place with one mark much stronger than the rest, against one with a border
    bold_reward: float = 0.8  # for strong marks, in the bold channels,
    aligned_reward: float = 0.6  # and for marks that run one way
    quiet_cost: float = 0.2  # of strong marks, in the quiet channel
    along: float = 0.78  # A patch is drawn out along its strokes,
    across: float = 1.2  # and narrowed across them, or a small picture's marks would be mere blots.
    most_bold: float = 2.4  # times the quiet marks. What is bolder still is the subject's own detail.
    bold_gain: float = 1.5
    quiet_gain: float = 0.65
    most_contrast: float = 0.09  # Stronger marks would bury the photo.


QUILTING = Quilting()


def make_stroke_texture(picture: Tensor) -> Tensor:
    """[1, 3, H, W] -> [TEXTURE_SIDE + 1, TEXTURE_SIDE + 1, 4], whose last row and column repeat the first.

    The channels are bold strokes in RGB, turned to run level, and the lightness of the quiet parts, as they lie.
    Each has a mean of 0.
    """
    scale = TEXTURE_SOURCE_SIDE / math.sqrt(picture[0, 0].numel())
    down, across = (max(round(length * scale / _BLOCK), 3) for length in picture.shape[2:])

    def judged(x: Tensor, each: int) -> Tensor:
        return F.interpolate(x, (each * down, each * across), mode="bilinear", antialias=True)

    ground = blur(judged(picture, 4), 1.4)
    under = F.interpolate(ground, picture.shape[2:], mode="bilinear")
    marks = ((picture - under) / (0.6 * luma(under) + 0.7)).contiguous()
    gray = luma(marks)
    light = judged(gray, 8)
    power = light.square()
    measures = F.avg_pool2d(torch.cat([structure(*slopes(light))[:, :2], power, power.square()], 1), 8)
    border = F.avg_pool2d(torch.cat(slopes(ground), 1).square().sum(1, keepdim=True), 4)
    cosine, sine, power, peaks, border = F.avg_pool2d(torch.cat([measures, border], 1), 3, 1)[0]
    # A subject shows as a border between colours, or as one mark much stronger than those around it.
    subject = (border + 1e-4).log() + QUILTING.peak_cost * (peaks / (power.square() + 1e-9) + 1).log()
    boldness = (power + 1e-5).log()
    aligned = (torch.hypot(cosine, sine) / (power + 1e-6) + 0.01).log()
    cost = subject - QUILTING.bold_reward * boldness - QUILTING.aligned_reward * aligned
    bold = _quilt(marks, cost, torch.atan2(sine, cosine) / 2)
    quiet = _quilt(gray, subject + QUILTING.quiet_cost * boldness, 0.4 * torch.arange(power.numel()).sin())
    bold *= (QUILTING.most_bold * quiet.std() / (bold.std() + 1e-6)).clamp(max=1)
    tile = torch.cat([QUILTING.bold_gain * bold, QUILTING.quiet_gain * quiet], 1)
    tile /= (1 + (tile[:, :3].std() / QUILTING.most_contrast) ** 2).sqrt()
    return F.pad(tile, [0, 1, 0, 1], "circular")[0].permute(1, 2, 0).contiguous()


def _quilt(marks: Tensor, cost: Tensor, angle: Tensor) -> Tensor:
    """Patches from the places of least `cost`, each turned back by its `angle`. A place is three blocks square."""
    rank, across, down, flip = torch.rand(4, _COUNT, generator=torch.Generator().manual_seed(366))
    chosen = cost.flatten().argsort(stable=True)[(QUILTING.best_share * cost.numel() * rank).long()]
    center = torch.complex(chosen % cost.shape[1] + across + 1, chosen // cost.shape[1] + down + 1)
    turn = torch.polar(torch.full([_COUNT], 1 / _BLOCK), angle.flatten()[chosen] + math.pi * flip.round())
    steps = torch.arange(_PATCH) - (_PATCH - 1) / 2
    places = (turn[:, None] * (QUILTING.along * steps + 1j * QUILTING.across * steps[:, None]).flatten()).add_(
        center[:, None]
    )
    for part, blocks in [(places.real, cost.shape[1] + 2), (places.imag, cost.shape[0] + 2)]:
        part.mul_(2 / blocks).sub_(1)
    patches = F.grid_sample(marks, torch.view_as_real(places)[None], padding_mode="border", align_corners=False)[0]
    patches -= patches.mean(2, keepdim=True)
    # No patch or mark stands out, or it would be seen again wherever the tile repeats.
    strength = torch.linalg.vector_norm(patches, dim=2).mean(0)[:, None] / _PATCH + 1e-4
    patches.div_(0.7 * (strength + strength.median())).clamp_(-1, 1)
    # The squares of the fades add up to 1, which keeps the contrast of unrelated patches even.
    overlap = _PATCH - _STEP
    fade = (((_PATCH / 2 - steps.abs()) / overlap).clamp(max=1) * math.pi / 2).sin()
    patches *= 1.6 * strength.median() * (fade * fade[:, None]).flatten()
    tile = F.fold(patches.mT.flatten(0, 1)[None], TEXTURE_SIDE + overlap, _PATCH, stride=_STEP)
    tile[..., :overlap, :] += tile[..., TEXTURE_SIDE:, :]
    tile[..., :overlap] += tile[..., TEXTURE_SIDE:]
    return tile[..., :TEXTURE_SIDE, :TEXTURE_SIDE]
