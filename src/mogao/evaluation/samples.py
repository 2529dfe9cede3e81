"""The pictures that are scored: uint8 squares, [size, size, 3]."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from mogao.errors import MogaoError
from mogao.media.arrays import as_picture
from mogao.media.folders import find_pictures
from mogao.media.pictures import Picture, open_picture
from mogao.storage import PathLike

CROPS = 3
_LEAST_SHARE = 0.7  # of the shorter side, in a random crop


def open_folder(folder: PathLike) -> list[Picture]:
    """In natural order. A bad file is an error, since passing over it would shift every later pair."""
    if not (paths := find_pictures(folder)):
        raise MogaoError(f"there are no pictures in {folder}")
    return [open_picture(path) for path in paths]


def square(picture: Picture, size: int, share: float = 1, place: Sequence[float] = (0.5, 0.5)) -> np.ndarray:
    """A square of `share` of the shorter side, resized. `place` is down and across, from 0 to 1."""
    scale = min(size / (share * min(picture.size)), 1)  # a thin picture is enlarged only after the cut
    pixels = picture.reduced(*(round(length * scale) for length in picture.size))
    side = round(share * scale * min(picture.size))
    top, left = (round(at * (length - side)) for at, length in zip(place, pixels.shape[:2], strict=True))
    return as_picture(pixels[top : top + side, left : left + side, :3]).reduced(size, size)


def as_tensor(pixels: np.ndarray) -> Tensor:
    """uint8 [H, W, 3] -> [1, 3, H, W] from 0 to 1."""
    return torch.tensor(pixels[None]).permute(0, 3, 1, 2) / 255


def as_pixels(rgb: Tensor) -> np.ndarray:
    """[1, 3, H, W] from 0 to 1 -> uint8 [H, W, 3]."""
    return (rgb[0].clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy()


def real_crops(styles: Sequence[Picture], size: int, seed: int = 0) -> Iterator[np.ndarray]:
    """FID's real set: `CROPS` random squares of each picture."""
    rng = np.random.default_rng(seed)
    for picture in styles:
        for _ in range(CROPS):
            yield square(picture, size, rng.uniform(_LEAST_SHARE, 1), rng.random(2).tolist())
