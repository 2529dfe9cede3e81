"""Finding the pictures in a folder."""

import os
import re
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypeVar

from mogao.errors import MogaoError
from mogao.media.formats import PICTURE_SUFFIXES
from mogao.storage import PathLike

Item = TypeVar("Item")
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def find_pictures(folder: PathLike, suffixes: Collection[str] = PICTURE_SUFFIXES) -> list[Path]:
    """Every picture in a folder and its subfolders, by name, in natural order (2 before 10).

    Hidden files and folders are passed over. Links are followed, each folder once.
    """
    if not Path(folder).is_dir():
        raise MogaoError(f"{folder} is not a folder" if Path(folder).exists() else f"there is no folder {folder}")
    found, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=_warn, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        wanted = (name for name in folders if not name.startswith(".") and name not in _SYSTEM_FOLDERS)
        folders[:] = sorted(wanted, key=lambda name: (Path(parent, name).is_symlink(), name))
        found += [Path(parent, name) for name in files if name[0] != "." and Path(name).suffix.lower() in suffixes]
    return sorted(found, key=lambda path: ([_natural(part) for part in path.parts], path))


def spread(items: Sequence[Item], most: int | None) -> list[Item]:
    """At most so many, evenly spaced."""
    count = min(len(items), most or len(items))
    return [items[i * len(items) // count] for i in range(count)]


def _natural(name: str) -> list[str | int]:
    return [int(run) if place % 2 else run.casefold() for place, run in enumerate(re.split(r"(\d+)", name))]


def _warn(error: OSError) -> None:
    warnings.warn(f"cannot look in {error.filename}: {error.strerror}", stacklevel=2)
