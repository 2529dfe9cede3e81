"""Decoded, resized and prepared pictures, kept on disk so that memory does not grow with the data set."""

import hashlib
import inspect
import mmap
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mogao.errors import MogaoError
from mogao.kernels.fingerprint import source_fingerprint
from mogao.media.pictures import open_picture
from mogao.storage import atomic, file_hash

LONGEST_SHAPE = 64
"""The most times that a picture may be longer than it is wide."""


class UnreadablePicture(MogaoError):
    """Unlike a cache that cannot be written, this does not stop a run."""


class PictureCache:
    """Entries are named by the picture and the code that made them, and are written whole, so runs can share them."""

    def __init__(self, folder: Path, prepare: Callable[[Tensor, Path], Tensor]) -> None:
        self.folder, self.prepare = folder, prepare
        imported = source_fingerprint(*{__name__, prepare.__module__} & sys.modules.keys())
        self.key = f"{prepare.__qualname__} {file_hash(inspect.getfile(prepare))} {imported}"
        self._hashes: dict[Path, str] = {}

    def stack(self, path: Path, side: int) -> np.ndarray:
        """uint8 [3 + C, H, W], mapped from disk: the picture with `side` as its shorter side, then its extras."""
        if path not in self._hashes:
            try:
                self._hashes[path] = file_hash(path) if path.is_file() else ""
            except OSError as error:
                raise UnreadablePicture(f"cannot read {path}: {error.strerror}") from error
        name = hashlib.sha256(f"{self._hashes[path]} {side} {self.key}".encode()).hexdigest()
        entry = self.folder / name[:2] / f"{name[2:32]}.planes"
        with suppress(OSError, ValueError):  # missing, or cut off by a power cut
            return _mapped(entry)
        pixels = torch.from_numpy(_resized(path, side)).permute(2, 0, 1)
        with torch.no_grad():
            stack = torch.cat([pixels, self.prepare(pixels / 255, path).cpu()]).numpy()
        with atomic(entry) as temporary:
            temporary.write_bytes(np.array(stack.shape, "<u4").tobytes() + stack.tobytes())
        return stack


def _mapped(entry: Path) -> np.ndarray:
    """Three lengths, then the bytes. Parsing the header of a `.npy` file would take longer than cutting the crop."""
    with entry.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.frombuffer(data, np.uint8, offset=12).reshape(np.frombuffer(data, "<u4", 3))


def _resized(path: Path, side: int) -> np.ndarray:
    try:
        picture = open_picture(path)
        if max(picture.size) > LONGEST_SHAPE * min(picture.size):
            raise MogaoError(f"{path} is over {LONGEST_SHAPE} times as long as it is wide")
        return picture.reduced(*(round(n * side / min(picture.size)) for n in picture.size))[..., :3].copy()
    except MogaoError as error:
        raise UnreadablePicture(str(error)) from error
