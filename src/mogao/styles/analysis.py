"""Measuring how a picture was painted: its line, its kind of paint, and its wall."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import LUMA, luma
from mogao.color.palette import Palette
from mogao.models.network import StyleParams
from mogao.render.layers import Surface


class Ramp(NamedTuple):
    """0 up to `low`, 1 from `high`, and a straight line between."""

    low: float
    high: float

    def __call__(self, x: float) -> float:
        return min(max((x - self.low) / (self.high - self.low), 0), 1)


class LineReading(NamedTuple):
    """The line's weight, from the share of the picture that is dark contour. Ramps span what real pictures measure."""

    least: float = 0.48  # in flat pigment
    fine: Ramp = Ramp(0.002, 0.015)
    fine_weight: float = 0.12
    heavy: Ramp = Ramp(0.04, 0.1)
    heavy_weight: float = 0.4
    mixed: Ramp = Ramp(0.003, 0.05)  # in mixed paint, which may have no line at all
    mixed_weight: float = 0.42


class WallReading(NamedTuple):
    """The surface, from the grain of the picture's calmest fifth."""

    plastered: Ramp = Ramp(0.002, 0.007)
    mottled: Ramp = Ramp(0, 0.013)
    mottle_as_strokes: float = 0.65  # In mixed paint this share of the grain is brushwork, and not the wall.
    worn: Ramp = Ramp(0, 0.028)
    most_wear: float = 0.5  # A style picture never asks for a ruin.
    cracked: Ramp = Ramp(0.005, 0.035)  # by the share of dark contour
    red_earth: tuple[float, float, float] = (0.6, 0.22, 0.13)  # A fine line of this shows on dark and light alike.
    red_share: float = 0.6
    heavy_black: float = 0.7  # how much of that a heavy line gives up for black
    colored: Ramp = Ramp(0.02, 0.1)  # by the pigments' greatest chroma


class PaintReading(NamedTuple):
    """Mixed paint or flat pigment."""

    bias: float = 15.5
    weights: tuple[float, ...] = (11.6, -5.2, -6.6, 10.6)
    """A logistic regression on `paint_features`, which `benchmarks/paint_kind.py` fits."""
    sure: Ramp = Ramp(-1, 1)
    has_hues: Ramp = Ramp(0.006, 0.012)
    restless: Ramp = Ramp(0.27, 0.55)
    flatness: tuple[float, float] = (0.92, 0.68)  # of flat pigment, and of mixed paint


class SketchReading(NamedTuple):
    """A drawing in line alone, on paper."""

    mark_width: int = 7
    paper: float = 0.7  # the least luma of its lights
    thin: float = 0.72  # the least share of its darkness that lies in marks of that width


LINE, WALL, PAINT, SKETCH = LineReading(), WallReading(), PaintReading(), SketchReading()


def estimate_style_params(picture: Tensor, palette: Palette) -> tuple[StyleParams, Surface]:
    """`picture` is [1, 3, H, W], about 256 pixels square."""
    half = F.avg_pool2d(luma(picture)[0], 2)[0]
    grain = _slope(half, 0.2)
    mixed = _mixed_paint(paint_features(picture, palette), grain)
    contours = float((_closed(half, 5) - half > 1.1 * (float(half.std()) + 0.05)).float().mean())
    flat_line = LINE.least + LINE.fine_weight * LINE.fine(contours) + LINE.heavy_weight * LINE.heavy(contours)
    line = _lerp(flat_line, LINE.mixed_weight * LINE.mixed(contours), mixed)
    return StyleParams(line, _lerp(*PAINT.flatness, mixed), mixed), _surface(palette, grain, contours, mixed)


def without_line(picture: Tensor, palette: Palette) -> Palette:
    """A pen sketch's darks are its line, so its one pigment is the paper. Other pictures keep their palette."""
    light = luma(picture)[0, 0]
    filled = _closed(light, SKETCH.mark_width)
    paper = filled.quantile(0.9)
    if paper < SKETCH.paper or (filled - light).mean() < SKETCH.thin * (paper - light).clamp(min=0).mean() + 2e-3:
        return palette
    color = picture[0][:, light >= light.median()].mean(1, keepdim=True).T
    return Palette(color, color, torch.ones(1), torch.tensor(0.0))


def paint_features(picture: Tensor, palette: Palette) -> tuple[float, float, float, float]:
    """Mixed paint has more colours between its pigments, softer borders of hue and of tone, and is darker.

    The first three are logarithms.
    """
    small, pixels = F.avg_pool2d(picture, 4), picture[0, :, ::4, ::4].flatten(1).T
    red, green, blue = small[0]
    light, between = luma(small)[0, 0], float(torch.cdist(pixels, palette.pigments).amin(1).mean())
    colors, hues, tones = (math.log(x + 1e-3) for x in (between, _slope(red - green, 0.9), _slope(light, 0.95)))
    return colors, hues, tones, float((green - blue - light).mean())


def _mixed_paint(features: tuple[float, ...], grain: float) -> float:
    """0 for flat pigments, and 1 for mixed paint."""
    logit = PAINT.bias + sum(weight * feature for weight, feature in zip(PAINT.weights, features, strict=True))
    hues, tones = (math.exp(x) - 1e-3 for x in features[1:3])
    # Without hues there is only the texture: flat colour has steep edges between calm areas, and brushwork is restless.
    return _lerp(PAINT.restless(grain / (tones + 0.01) ** 2), PAINT.sure(logit), PAINT.has_hues(hues))


def _surface(palette: Palette, grain: float, contours: float, mixed: float) -> Surface:
    """The line is of the darkest pigment that is really used, and the plaster of the lightest."""
    tones, present = palette.pigments @ torch.tensor(LUMA), (palette.shares + 1e-6).log()
    dark, plaster = ((present + sign * 15 * tones).softmax(0) @ palette.pigments for sign in (-1, 1))
    wall, chroma = (1 - mixed) * WALL.plastered(grain), float(palette.pigments.diff(dim=1).abs().max())
    red = WALL.red_share * wall * (1 - WALL.heavy_black * LINE.heavy(contours)) * WALL.colored(chroma)
    mottle = WALL.mottled(grain) * (1 - WALL.mottle_as_strokes * mixed)
    wear = WALL.most_wear * wall * WALL.worn(grain) * WALL.cracked(contours) * WALL.colored(chroma)
    return Surface.of((0.8 * dark).lerp(torch.tensor(WALL.red_earth), red), plaster, mottle, wear)


def _slope(plane: Tensor, share: float) -> float:
    """The slope that this share of the plane stays below."""
    slopes = torch.hypot(plane.diff(dim=0)[:, :-1], plane.diff(dim=1)[:-1]).flatten()
    return float(slopes.kthvalue(int(share * len(slopes)) + 1).values)


def _closed(plane: Tensor, width: int) -> Tensor:
    """With every dark mark narrower than `width` filled in."""
    for pick in (torch.amax, torch.amin):
        plane = F.pad(plane[None], [width // 2] * 4, "replicate")[0]
        for axis in (0, 1):
            plane = pick(torch.stack(plane.unfold(axis, width, 1).unbind(2)), 0)
    return plane


def _lerp(start: float, end: float, share: float) -> float:
    return start + share * (end - start)
