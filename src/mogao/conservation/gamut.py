"""A picture's own RGB space, continued beyond its gamut.

A colour engine clips what falls outside a space, and clipping merges colours. So the space is measured once, as three
primaries and three tone curves, and colours that overshoot are eased back in.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pyvips

from mogao.color import lut
from mogao.color.spaces import SRGB_TO_XYZ, delta_e, lab_to_xyz, linear_to_srgb, srgb_to_linear, unit, xyz_to_lab
from mogao.media import profiles, vips
from mogao.media.pictures import Picture, PictureFile

_LEVELS = np.linspace(0, 1, 256)
_STRAIGHT = np.tile(_LEVELS, (3, 1))
_LANDMARKS = np.array([[0.8, 0.2, 0.2], [0.2, 0.8, 0.2], [0.2, 0.2, 0.8], [0.4, 0.4, 0.4]])


@dataclass(frozen=True, eq=False)
class Gamut:
    primaries: np.ndarray  # linear RGB -> XYZ
    curves: np.ndarray  # [3, 256]: for each channel, each of _LEVELS as sRGB would encode its light

    def to_lab(self, pixels: np.ndarray) -> np.ndarray:
        """[..., 3] of any type."""
        return xyz_to_lab(srgb_to_linear(_per_channel(unit(pixels), _STRAIGHT, self.curves)) @ self.primaries.T)

    def from_lab(self, lab: np.ndarray, used: np.ndarray) -> np.ndarray:
        """[n, 3] -> RGB from 0 to 1. Overshoot is squeezed into the room that the `used` colours leave."""
        rgb, needed = self._encode(lab), self._encode(used)
        rgb = _shoulder(rgb, (needed.max(axis=0) + 0.05).clip(0.75, 0.95))
        rgb = 1 - _shoulder(1 - rgb, (1 - needed.min(axis=0) + 0.05).clip(0.8, 0.96))
        return _per_channel(rgb, self.curves, _STRAIGHT)

    def through(self, table: np.ndarray, lab: np.ndarray) -> np.ndarray:
        """What a table for this space makes of CIELAB colours, [n, 3]."""
        return self.to_lab(lut.look_up(table, _per_channel(self._encode(lab), self.curves, _STRAIGHT)))

    def _encode(self, lab: np.ndarray) -> np.ndarray:
        light = lab_to_xyz(lab) @ np.linalg.inv(self.primaries).T
        return np.sign(light) * linear_to_srgb(np.abs(light))

    @property
    def description(self) -> str:
        """CIELAB of four colours, which tells one space from another whatever its profile's bytes are."""
        return " ".join(f"{number:.1f}" for number in self.to_lab(_LANDMARKS).ravel())

    def is_described_by(self, description: str) -> bool:
        """Text that is no description says nothing against it."""
        try:
            landmarks = np.array(description.split(), float).reshape(_LANDMARKS.shape)
        except ValueError:
            return True
        return bool(delta_e(landmarks, self.to_lab(_LANDMARKS)).max() < 1)


SRGB_GAMUT = Gamut(SRGB_TO_XYZ, _STRAIGHT)


def in_scanner_rgb(picture: Picture) -> Picture:
    """A scan with an input-only RGB profile, left in its own numbers. Any other picture is given back as it is.

    Painting converts such a scan, since it must write sRGB colours into it. A LUT has to fit the numbers in the file.
    """
    profile = picture.space.converted_from
    if isinstance(picture, PictureFile) and profile and profile[16:20] == b"RGB ":  # The header's colour space.
        return replace(picture, space=profiles.Space(kept=profile, is_srgb=False))
    return picture


def gamut_of(picture: Picture) -> Gamut:
    if not picture.profile:
        return SRGB_GAMUT
    greys = _measure(_LEVELS[:, None].repeat(3, axis=1), picture.profile)
    # Half-way primaries, because the engine clips the most vivid ones of a wide space.
    primaries = (_measure(0.4 + 0.2 * np.eye(3), picture.profile) - _measure(np.full((1, 3), 0.4), picture.profile)).T
    light = np.linalg.solve(primaries, (greys - greys[0]).T)  # A scanner's equal numbers need not be a neutral grey.
    curves = np.maximum.accumulate(linear_to_srgb(light / light[:, -1:]), axis=1)
    gamut = Gamut(primaries * light[:, -1], 0.999 * curves + 0.001 * _LEVELS)  # Strictly rising, so invertible.
    probes = 0.3 + 0.4 * lut.identity(3).reshape(-1, 3)
    if (error := delta_e(gamut.to_lab(probes), xyz_to_lab(_measure(probes, picture.profile))).mean()) > 2:
        warnings.warn(
            f"{picture.name}: its profile is followed only to about ΔE {error:.0f}; "
            "convert it to ProPhoto or Adobe RGB for exact colour",
            stacklevel=2,
        )
    return gamut


def _measure(rgb: np.ndarray, profile: bytes) -> np.ndarray:
    """[n, 3] -> XYZ relative to D65."""
    image = vips.from_array(np.rint(rgb[None] * 65535).astype(np.uint16))
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    xyz = image.icc_import(embedded=True, pcs="xyz", black_point_compensation=True)
    return vips.to_array(xyz)[0].astype(np.float64) / 100


def _per_channel(rgb: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(rgb[..., channel], before[channel], after[channel]) for channel in range(3)], axis=-1)


def _shoulder(rgb: np.ndarray, knee: np.ndarray) -> np.ndarray:
    """Bend each channel above its knee, so that its largest value is at most 1 and its slope stays above 0."""
    reach = np.maximum(rgb.max(axis=0), 1) - knee
    along, steepness = np.maximum(rgb - knee, 0) / reach, 2 * reach / (1 - knee) - 1
    return np.minimum(rgb, knee) + (1 - knee) * (along + steepness * along / (1 + (steepness - 1) * along)) / 2
