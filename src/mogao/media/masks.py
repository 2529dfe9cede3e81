"""Masks: white is changed, black is left alone, and grey is in between."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from mogao.errors import MogaoError
from mogao.media import vips
from mogao.media.arrays import PictureLike, as_picture, join
from mogao.media.pictures import Picture, PictureFile, same_shape

# What is this near to black or white is taken as such: the specks that JPEG leaves, and otherwise only rounding.
_JPEG_NOISE, _ROUNDING = 0.04, 0.003


@dataclass(frozen=True)
class Mask:
    picture: Picture
    alpha_only: bool

    def strips(self, size: vips.Size) -> vips.Strips:
        """(top, float32 [rows, width] from 0 to 1), cut as a picture's strips of that size are."""
        white, strongest = np.float32(vips.full_scale(self.picture.dtype)), 0.0
        noise = _JPEG_NOISE if isinstance(self.picture, PictureFile) and self.picture.is_jpeg else _ROUNDING
        for top, pixels in self.picture.strips(size, kernel="linear"):  # A sharper kernel would ring outside the edge.
            if self.alpha_only:
                weight = pixels[..., 3].astype(np.float32) / white
            else:
                red, green, blue = (pixels[..., channel].astype(np.float32) for channel in range(3))
                weight = (green + 0.299 * (red - green) + 0.114 * (blue - green)) / white  # Luma, exact for greys.
                if self.picture.has_alpha:
                    weight *= pixels[..., 3] / white
            weight[weight < noise] = 0
            weight[weight > 1 - noise] = 1
            strongest = max(strongest, weight.max())
            if top + len(weight) == size[1] and strongest < 0.02:
                warnings.warn(f"{self.picture.name}: this mask is black all over, so it selects nothing", stacklevel=2)
            yield top, weight

    def reduced(self, width: int, height: int) -> np.ndarray:
        """float32 [height, width] from 0 to 1."""
        return join(self.strips((width, height)), height)


@dataclass(frozen=True)
class HeldMask(Mask):
    """A mask that is decoded once, for all the frames of a video."""

    held: dict[vips.Size, list[tuple[int, np.ndarray]]] = field(default_factory=dict)

    def strips(self, size: vips.Size) -> vips.Strips:
        if size not in self.held:
            self.held[size] = list(super().strips(size))
        return iter(self.held[size])


def open_mask(source: PictureLike | Mask, size: vips.Size | None = None) -> Mask:
    """A mask for a picture of `size`. It may be larger or smaller, but not of another shape."""
    picture = source.picture if isinstance(source, Mask) else as_picture(source)
    if size and not same_shape(picture.size, size):
        raise MogaoError(
            f"{picture.name}: a mask of {picture.width} × {picture.height} pixels has not the shape of "
            f"a picture of {size[0]} × {size[1]}"
        )
    return source if isinstance(source, Mask) else Mask(picture, picture.has_alpha and _is_cut_out(picture))


def _is_cut_out(picture: Picture) -> bool:
    """Whether the mask is whatever is opaque (a cut-out, or dark or coloured strokes), and not white on clear."""
    pixels = picture.reduced(min(picture.width, 256), min(picture.height, 256))
    alpha = pixels[..., 3]
    if alpha.min() >= 128:
        return False
    visible = pixels[alpha >= alpha.max() / 2][:, :3]
    return bool(visible.max() < 224 or np.ptp(visible, axis=1).max() > 16)
