"""Made-up damage on a wall: flakes, specks, cracks and scratches that show ground, mud plaster or shadow."""

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from mogao.color.filters import blur, luma, slopes
from mogao.training.targets.walls import bands, smooth_noise, turned, uniform

_GROUND, _MUD, _SHADOW = (0.95, 0.92, 0.86), (0.72, 0.56, 0.42), (0.2, 0.15, 0.12)


def damaged(wall: Tensor, masks: Tensor, generator: Generator) -> tuple[Tensor, Tensor]:
    """The wall under the shapes of `masks` and others, and where it is lost."""
    fine, middle, broad = (smooth_noise(wall, cell, generator) for cell in (2, 5, 20))
    own_grain = turned(wall - blur(wall, 0.8), generator).clamp(-0.03, 0.03)
    lost = torch.zeros_like(fine)

    def between(low: float, high: float, channels: int = 1) -> Tensor:
        return uniform(wall, low, high, generator, channels)

    def chance(share: float) -> Tensor:
        return (between(0, 1) < share).to(wall)

    def other(noise: Tensor) -> Tensor:
        return turned(noise.roll(int(torch.randint(len(noise), (), generator=generator)), 0), generator)

    ragged = between(0, 0.25) * (fine + middle)
    real = (masks + ragged * (masks > 0.03) > between(0.35, 0.6)) * chance(0.7)
    flakes = smooth_noise(wall, 36, generator) + 0.5 * broad + 0.3 * middle + 0.15 * fine > between(0.9, 3.2)
    # Dark pigments are laid thickly, and flake first.
    brittle = between(0, 2) * (luma(wall).mean((2, 3), keepdim=True) - luma(wall))
    specks = other(fine).lerp(other(middle), between(0, 0.8)) + 0.45 * other(broad) + brittle > between(1.1, 2.8)
    course = smooth_noise(wall, 64, generator) + 0.15 * other(broad) + 0.04 * other(middle) + 0.015 * fine
    distance = course.abs() / (torch.hypot(*slopes(course)) + 1e-3)
    cracks = (between(0.7, 1.5) + 0.3 * middle - distance).clamp(0, 1) * (other(broad) > between(-1.5, 0.5))
    scratch = bands(wall, between(0.4, 1.2), generator) * (other(broad) + 0.5 * other(fine) > between(-1, 0.5))

    layers = [  # each shape, and how often it shows shadow and mud rather than ground
        (flakes.to(wall), 0.03, 0.75),
        (real, 0.15, 0.45),
        (torch.maximum(specks.to(wall), scratch * chance(0.3)), 0.15, 0.2),
        (cracks * chance(0.4), 0.65, 0.2),
    ]
    for shape, shadow, mud in layers:
        pale = wall.new_tensor(_GROUND)[:, None, None].lerp(wall.new_tensor(_MUD)[:, None, None], chance(mud))
        color = pale.lerp(wall.new_tensor(_SHADOW)[:, None, None], chance(shadow))
        color = luma(color).lerp(color, between(0.2, 1.4)) * between(0.72, 1.12) * between(0.96, 1.04, 3)
        relief = between(0, 0.07) * other(fine) + between(0, 0.06) * other(middle) + between(0, 0.06) * other(broad)
        surface = color * (1 + relief * chance(0.9)) + own_grain * between(0, 1.3)
        soft = blur(shape, 0.7)
        across, down = slopes(soft)
        raking = (between(-0.8, 0.8) * across + between(-0.8, 0.8) * down) * chance(0.5)
        rim = soft * (1 - soft) * between(-1.2, 0.8) * (0.6 + 0.5 * other(middle)) * chance(0.4)
        cover = shape.lerp(soft, between(-0.3, 1).clamp(min=0)) * between(0.6, 1.6).clamp(max=1)
        wall = wall.lerp(surface, cover) * (1 + raking + rim)
        lost = lost.maximum(shape)
    return _photographed(wall, generator), (lost > 0.35).to(wall)


def _photographed(wall: Tensor, generator: Generator) -> Tensor:
    """Paint and damage then share their softness, cast and noise, so that none of those gives the damage away."""
    coarse = F.interpolate(F.avg_pool2d(wall, 2), scale_factor=2, mode="bilinear")
    wall = wall.lerp(coarse, uniform(wall, -0.6, 0.7, generator).clamp(min=0))
    wall = luma(wall) + (wall - luma(wall)).lerp(coarse - luma(coarse), uniform(wall, 0, 1, generator))
    light = uniform(wall, 0.6, 1.4, generator).clamp(max=1) * uniform(wall, 0.92, 1.08, generator, 3)
    noise = torch.randn(wall[:, :1].shape, generator=generator).to(wall) * uniform(wall, -0.01, 0.015, generator).relu()
    return (wall * light + noise).clamp(0, 1)
