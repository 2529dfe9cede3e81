"""Masks: white is changed, black is left alone, and grey is in between."""

import warnings
import weakref
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mogao.errors import MogaoError
from mogao.media import vips
from mogao.media.arrays import PictureLike, as_picture, join
from mogao.media.formats import same_shape
from mogao.media.pictures import Picture, PictureFile

MAX_MASKS = 64

# What is this near to black or white is taken as such: the specks that JPEG leaves, and otherwise only rounding.
_JPEG_NOISE, _ROUNDING = 0.04, 0.003
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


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
                weight = np.einsum("yxc,c->yx", pixels[..., :3], _LUMA / white, dtype=np.float32, casting="same_kind")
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


class MaskStack:
    """Masks at one size, in memory that does not grow with their number.

    They are decoded once, one after another. The first strip's worth of weights stays in memory, and the rest waits
    compressed in a temporary file. `whole` makes each mask one strip.
    """

    def __init__(self, masks: Sequence[Mask | None], size: vips.Size, whole: bool = False) -> None:
        check_mask_count(len(masks))
        self._room = vips.STRIP_PIXELS
        self._file, self._lock = SpooledTemporaryFile(2**20), Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

        def strips(mask: Mask | None) -> list[Any]:
            if mask is None:
                return [1.0] * (1 if whole else len(vips.cuts(*size)))
            return [self._store(weight) for _, weight in ([(0, mask.reduced(*size))] if whole else mask.strips(size))]

        self._strips = list(zip(*map(strips, masks), strict=True))

    def __getitem__(self, strip: int) -> list[ArrayLike]:
        """Each mask's weight in one of the strips of `vips.cuts`. A mask of None has the weight 1."""
        return [_Lazy(partial(self._load, *one)) if isinstance(one, tuple) else one for one in self._strips[strip]]

    def _store(self, weight: np.ndarray) -> Any:
        """A number if the weight is even, the array itself while there is room, or else the arguments of `_load`."""
        if weight.min() == weight.max():
            return float(weight[0, 0])
        if weight.size <= self._room:
            self._room -= weight.size
            return weight
        try:
            return self._file.tell(), self._file.write(zlib.compress(weight.ravel().data, 1)), weight.shape
        except OSError as error:
            raise MogaoError(f"cannot keep the masks in the temporary folder: {error.strerror}") from error

    def _load(self, start: int, length: int, shape: tuple[int, int]) -> np.ndarray:
        with self._lock:
            self._file.seek(start)
            packed = self._file.read(length)
        return np.frombuffer(zlib.decompress(packed, bufsize=4 * shape[0] * shape[1]), np.float32).reshape(shape)


@dataclass(frozen=True)
class _Lazy:
    """An array that is read each time NumPy asks for it."""

    load: Callable[[], np.ndarray]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.load()


def check_mask_count(count: int) -> None:
    if count > MAX_MASKS:
        raise MogaoError(f"{count} masks are over the limit of {MAX_MASKS}")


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
