"""Training crops. Crop number n depends only on the seed and n, so there is no loader state to save or to share."""

import hashlib
import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mogao.errors import MogaoError
from mogao.media.folders import find_pictures
from mogao.training.cache import PictureCache, UnreadablePicture
from mogao.training.recipe import Sampling

Seed = tuple[int, ...]
Groups = Sequence[list[Path]]
_HOLD_OUT, _FOLDER, _EPOCH, _CROP = range(1, 5)  # independent streams of one seed


class PictureSet(NamedTuple):
    """Groups of pictures, each of which is drawn from equally often."""

    training: Groups
    validation: Groups = ()
    fingerprint: str = ""
    """Of the names and sizes within the folders, so that the folders may move."""


def picture_set(folders: Sequence[Path], held_out: float) -> PictureSet:
    """A group for each folder. Every seed holds out the same pictures, so that runs can be compared on them."""
    training, validation, digest = [], [], hashlib.sha256()
    for folder in folders:
        if not (paths := find_pictures(folder)):
            raise MogaoError(f"there are no pictures in {folder}")
        held = set(_shuffled((_HOLD_OUT,), len(paths))[: int(held_out * len(paths))].tolist())
        training.append([path for i, path in enumerate(paths) if i not in held])
        validation += [[paths[i] for i in sorted(held)]] if held else []
        for path in paths:
            size = path.stat().st_size if path.is_file() else 0
            digest.update(ascii((path.relative_to(folder).as_posix(), size)).encode())
        digest.update(b"/")
    return PictureSet(training, validation, digest.hexdigest())


class CropSampler:
    def __init__(self, folders: Groups, sampling: Sampling, seed: Seed, cache: PictureCache) -> None:
        self.folders, self.sampling, self.seed, self.cache = folders, sampling, seed, cache
        self._skipped: set[Path] = set()

    def __len__(self) -> int:
        return sum(len(folder) for folder in self.folders)

    def take(self, numbers: Iterable[int], device: torch.device) -> tuple[Tensor, Tensor]:
        """The crops' RGB and their extras, each [batch, channels, crop, crop] from 0 to 1."""
        stacks = torch.stack([self._crop(number) for number in numbers]).to(device)
        rgb, extra = (
            part.to(torch.float32, memory_format=torch.channels_last).div_(255) for part in stacks.tensor_split([3], 1)
        )
        return rgb, extra

    def _crop(self, number: int) -> Tensor:
        rng, side = np.random.default_rng((*self.seed, _CROP, number)), self.sampling.crop
        stack = self._stack(number, self.sampling.sides[rng.integers(len(self.sampling.sides))])
        top, left = (rng.integers(length - side + 1) for length in stack.shape[1:])
        crop = torch.from_numpy(stack[:, top : top + side, left : left + side].copy())
        return crop.flip(2) if self.sampling.flip and rng.random() < 0.5 else crop

    def _stack(self, number: int, side: int) -> np.ndarray:
        """Each turn takes one picture from every folder. The next picture stands in for one that cannot be read."""
        turn, place = divmod(number, len(self.folders))
        slot = int(np.random.default_rng((*self.seed, _FOLDER, turn)).permutation(len(self.folders))[place])
        paths = self.folders[slot]
        epoch, index = divmod(turn, len(paths))
        if self.sampling.order == "shuffled":
            index = _shuffled((*self.seed, _EPOCH, slot, epoch), len(paths))[index]
        for offset in range(len(paths)):
            if (path := paths[(index + offset) % len(paths)]) not in self._skipped:
                try:
                    return self.cache.stack(path, side)
                except UnreadablePicture as error:
                    self._skipped.add(path)
                    warnings.warn(f"skipping a picture: {error}", stacklevel=2)
        raise UnreadablePicture(f"none of the pictures in {paths[0].parent} can be read")


@lru_cache(64)
def _shuffled(seed: Seed, count: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(count)
