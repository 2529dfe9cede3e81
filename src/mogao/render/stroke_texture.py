"""A swatch: a seamless tile of a style picture's own brushwork, quilted from the parts that show no subject."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, luma, slopes, structure

SIDE = 384
PICTURE = 512
"""The marks have the size that they would have in a picture of this many pixels squared."""
_STEP, _PATCH = 32, 44
"""Patches overlap, so each fades into the next."""
_BLOCK = 16  # The picture is judged in blocks of this many pixels.
_COUNT = (SIDE // _STEP) ** 2


def make_swatch(picture: Tensor) -> Tensor:
    """[1, 3, H, W] -> [SIDE + 1, SIDE + 1, 4], whose last row and column repeat the first.

    The channels are bold strokes in RGB, turned to run level, and the lightness of the quiet parts, as they lie.
    Each has a mean of 0.
    """
    scale = PICTURE / math.sqrt(picture[0, 0].numel())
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
    subject = (border + 1e-4).log() + 0.8 * (peaks / (power.square() + 1e-9) + 1).log()
    boldness = (power + 1e-5).log()
    bold = _quilt(
        marks,
        subject - 0.8 * boldness - 0.6 * (torch.hypot(cosine, sine) / (power + 1e-6) + 0.01).log(),
        torch.atan2(sine, cosine) / 2,
    )
    quiet = _quilt(gray, subject + 0.2 * boldness, 0.4 * torch.arange(power.numel()).sin())
    # Brushwork is everywhere in a picture. What is far bolder than the quiet parts is the subject's own detail.
    bold *= (2.4 * quiet.std() / (bold.std() + 1e-6)).clamp(max=1)
    tile = torch.cat([1.5 * bold, 0.65 * quiet], 1)
    tile /= (1 + (tile[:, :3].std() / 0.09) ** 2).sqrt()  # the boldest marks would bury the photo
    return F.pad(tile, [0, 1, 0, 1], "circular")[0].permute(1, 2, 0).contiguous()


def _quilt(marks: Tensor, cost: Tensor, angle: Tensor) -> Tensor:
    """Patches from the places of least `cost`, each turned back by its `angle`. A place is three blocks square."""
    rank, across, down, flip = torch.rand(4, _COUNT, generator=torch.Generator().manual_seed(366))
    chosen = cost.flatten().argsort(stable=True)[(0.25 * cost.numel() * rank).long()]
    center = torch.complex(chosen % cost.shape[1] + across + 1, chosen // cost.shape[1] + down + 1)
    turn = torch.polar(torch.full([_COUNT], 1 / _BLOCK), angle.flatten()[chosen] + math.pi * flip.round())
    steps = torch.arange(_PATCH) - (_PATCH - 1) / 2
    # Drawn out along the stroke and narrowed across it, or a small picture's marks would be mere blots.
    places = (turn[:, None] * (0.78 * steps + 1.2j * steps[:, None]).flatten()).add_(center[:, None])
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
    tile = F.fold(patches.mT.flatten(0, 1)[None], SIDE + overlap, _PATCH, stride=_STEP)
    tile[..., :overlap, :] += tile[..., SIDE:, :]
    tile[..., :overlap] += tile[..., SIDE:]
    return tile[..., :SIDE, :SIDE]
