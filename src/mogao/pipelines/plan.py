"""Which input goes to which output."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mogao.errors import MogaoError
from mogao.media import formats
from mogao.media.folders import find_pictures
from mogao.media.pictures import is_video
from mogao.storage import PathLike

_SUFFIXES = formats.PICTURE_SUFFIXES | formats.VIDEO_SUFFIXES


class Task(NamedTuple):
    source: Path
    output: Path


def is_folder_run(inputs: Sequence[PathLike], output: PathLike) -> bool:
    """Whether `output` names a folder, and not the one file to write."""
    return (
        len(inputs) > 1
        or Path(inputs[0]).is_dir()
        or Path(output).is_dir()
        or os.fspath(output).endswith(("/", os.sep))
        or not (Path(output).suffix or Path(output).exists())
    )


def plan(inputs: Sequence[PathLike], folder: PathLike, pyramid: bool = False) -> list[Task]:
    """Mirror files and folders inside `folder`. Where there are several inputs, each folder keeps its own name."""
    folder = Path(folder)
    if not folder.is_dir() and (folder.exists() or folder.suffix.lower() in _SUFFIXES):
        raise MogaoError(f"the output for a folder or several pictures must be a folder, not {folder}")
    tasks: dict[Path, Path] = {}
    for given in map(Path, inputs):
        for source, name in _sources(given, folder, keep_name=len(inputs) > 1):
            output = folder / _output_name(source, name, pyramid)
            if os.path.realpath(tasks.setdefault(output, source)) != os.path.realpath(source):
                raise MogaoError(f"{tasks[output]} and {source} would both be written to {output}")
    if not tasks:
        raise MogaoError(f"there are no pictures in {', '.join(map(str, inputs))}")
    return [Task(source, output) for output, source in tasks.items()]


def _sources(given: Path, folder: Path, keep_name: bool) -> list[tuple[Path, Path]]:
    """(source, its name inside the output folder)."""
    if not given.is_dir():
        return [(given, Path(given.name))]
    real, real_output = given.resolve(), folder.resolve()
    found = find_pictures(given)
    if real_output != real and not real.is_relative_to(real_output):  # Earlier results are not painted again.
        found = [path for path in found if not path.parent.resolve().is_relative_to(real_output)]
    prefix = Path((real if given.name in ("", "..") else given).name if keep_name else "")
    return [(path, prefix / path.relative_to(given)) for path in found]


def _output_name(source: Path, name: Path, pyramid: bool) -> Path:
    """An ending is added and never swapped, so that a.gif and a.png stay apart."""
    if is_video(source):  # A GIF has no place for the record that lets a later run skip it.
        return (
            name if formats.WRITABLE_VIDEO.get(name.suffix.lower()) not in (None, formats.GIF) else Path(f"{name}.mp4")
        )
    kind = formats.WRITABLE.get(name.suffix.lower())
    if pyramid and kind is not formats.TIFF:
        return Path(f"{name}.tif")
    return name if kind else Path(f"{name}.png")
