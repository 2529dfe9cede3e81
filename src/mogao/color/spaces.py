"""sRGB, XYZ and CIELAB (D65), and the CIEDE2000 difference. Colours lie along the last axis.

Nothing is clipped: a colour outside sRGB has channels below 0 or above 1, and converts back exactly.
"""

import numpy as np
from numpy.typing import ArrayLike

SRGB_TO_XYZ = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)
WHITE = SRGB_TO_XYZ.sum(axis=1)
_TOE = 6 / 29


def unit(pixels: ArrayLike) -> np.ndarray:
    """Pixels as floats from 0 to 1. Unsigned integers are divided by their largest value."""
    pixels = np.asarray(pixels)
    return pixels / np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else pixels.astype(np.float64)


def srgb_to_linear(rgb: np.ndarray) -> np.ndarray:
    return np.where(rgb > 0.04045, ((np.maximum(rgb, 0) + 0.055) / 1.055) ** 2.4, rgb / 12.92)


def linear_to_srgb(light: np.ndarray) -> np.ndarray:
    return np.where(light > 0.04045 / 12.92, 1.055 * np.maximum(light, 0) ** (1 / 2.4) - 0.055, light * 12.92)


def xyz_to_lab(xyz: np.ndarray) -> np.ndarray:
    ratio = xyz / WHITE
    x, y, z = np.moveaxis(np.where(ratio > _TOE**3, np.cbrt(ratio), ratio / (3 * _TOE**2) + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def lab_to_xyz(lab: np.ndarray) -> np.ndarray:
    y = (lab[..., 0] + 16) / 116
    root = np.stack([y + lab[..., 1] / 500, y, y - lab[..., 2] / 200], axis=-1)
    return np.where(root > _TOE, root * root * root, 3 * _TOE**2 * (root - 4 / 29)) * WHITE


def srgb_to_lab(rgb: ArrayLike) -> np.ndarray:
    """[..., 3] uint8, uint16 or floats from 0 to 1 -> L* from 0 to 100, a*, b*."""
    return xyz_to_lab(srgb_to_linear(unit(rgb)) @ SRGB_TO_XYZ.T)


def lab_to_srgb(lab: ArrayLike) -> np.ndarray:
    """[..., 3] -> floats, from 0 to 1 where the colour lies within sRGB."""
    return linear_to_srgb(lab_to_xyz(np.asarray(lab, np.float64)) @ np.linalg.inv(SRGB_TO_XYZ).T)


def delta_e(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """CIEDE2000 between CIELAB colours, [..., 3] -> [...]. About 1 is just visible."""
    l1, a1, b1 = np.moveaxis(np.asarray(first, np.float64), -1, 0)
    l2, a2, b2 = np.moveaxis(np.asarray(second, np.float64), -1, 0)

    def vividness(chroma: np.ndarray) -> np.ndarray:
        return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))

    stretch = 1.5 - 0.5 * vividness((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2)
    c1, c2 = np.hypot(stretch * a1, b1), np.hypot(stretch * a2, b2)
    h1, h2 = np.degrees(np.arctan2(b1, stretch * a1)) % 360, np.degrees(np.arctan2(b2, stretch * a2)) % 360
    turn = h2 - h1
    turn = turn - 360 * np.sign(turn) * (np.abs(turn) > 180)
    hue, chroma, from_middle = (h1 + turn / 2) % 360, (c1 + c2) / 2, ((l1 + l2) / 2 - 50) ** 2

    terms = ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.20, 4, -63))
    hue_weight = 1 + sum(size * np.cos(np.radians(times * hue + phase)) for size, times, phase in terms)
    in_lightness = (l2 - l1) / (1 + 0.015 * from_middle / np.sqrt(20 + from_middle))
    in_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    in_hue = 2 * np.sqrt(c1 * c2) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * chroma * hue_weight)
    rotation = -2 * vividness(chroma) * np.sin(np.radians(60 * np.exp(-(((hue - 275) / 25) ** 2))))
    return np.sqrt(in_lightness**2 + in_chroma**2 + in_hue**2 + rotation * in_chroma * in_hue)
