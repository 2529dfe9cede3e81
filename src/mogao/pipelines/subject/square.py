"""The square crops that MediaPipe's networks are shown."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

_AXES = np.array([0, 1, 1j])


@dataclass(frozen=True)
class Square:
    """A turned square of a photo. Points are complex numbers, x + iy, and `across` runs along its top side."""

    center: complex
    across: complex
    mirrored: bool = False

    @classmethod
    def around(cls, points: np.ndarray, direction: complex, scale: float, mirrored: bool = False) -> "Square":
        turn = np.exp(1j * np.angle(direction))
        upright = points / turn
        low, high = (complex(end(upright.real), end(upright.imag)) for end in (np.min, np.max))
        return cls((low + high) / 2 * turn, scale * max((high - low).real, (high - low).imag, 1) * turn, mirrored)

    def to_photo(self, points: np.ndarray, side: int) -> np.ndarray:
        """From the pixels of a crop with that side."""
        offsets = points / side - (0.5 + 0.5j)
        return self.center + self.across * (-np.conj(offsets) if self.mirrored else offsets)

    def crop(self, photo: Image.Image, side: int) -> np.ndarray:
        """[side, side, 3] from 0 to 1."""
        reduction = max(1, round(abs(self.across) / side))
        corners = self.to_photo(_AXES, side) / reduction
        return np.asarray(_mapped(photo.reduce(reduction), (side, side), corners), np.float32) / 255

    def paste(self, plane: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """A crop's float32 [side, side], back in its place in a photo of this size, with 0 around it."""
        offsets = (_AXES - self.center) / self.across
        corners = len(plane) * ((-np.conj(offsets) if self.mirrored else offsets) + (0.5 + 0.5j))
        return np.asarray(_mapped(Image.fromarray(plane), size, corners))


def _mapped(picture: Image.Image, size: tuple[int, int], corners: np.ndarray) -> Image.Image:
    """`corners` are the places in `picture` of the result's `_AXES`."""
    origin, right, below = corners
    matrix = np.array([right - origin, below - origin, origin])
    return picture.transform(size, Image.Transform.AFFINE, [*matrix.real, *matrix.imag], Image.Resampling.BILINEAR)
