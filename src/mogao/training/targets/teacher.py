"""What a teacher is, and where what it says of each photo is kept."""

import hashlib
import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar
from zipfile import BadZipFile

import numpy as np
import torch

from mogao.storage import atomic

Arrays = dict[str, Any]
Labeller = Callable[[np.ndarray], Arrays]
"""Takes a photo, as uint8 [H, W, 3]."""


@dataclass(frozen=True)
class Teacher(ABC):
    """The fields are its settings. A change in its code that changes its labels must change one of them too."""

    name: ClassVar[str]

    @abstractmethod
    def load(self, networks: Path | None, device: torch.device) -> Labeller: ...

    def entry(self, cache: Path, photo_hash: str) -> Path:
        settings = hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()
        return cache / f"{self.name}-{settings[:8]}" / f"{photo_hash[:32]}.npz"


def write_entry(entry: Path, arrays: Arrays) -> None:
    with atomic(entry) as temporary:
        np.savez_compressed(temporary, **arrays)


def read_entry(entry: Path) -> Arrays | None:
    """None if it is missing or damaged, so that it is made again."""
    try:
        with entry.open("rb") as file:
            return dict(np.load(file))
    except (FileNotFoundError, EOFError, ValueError, BadZipFile, zlib.error):
        return None
