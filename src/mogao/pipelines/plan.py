"""Which input goes to which output."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mogao.errors import MogaoError
from mogao.media import formats
from mogao.media.folders import find_pictures
from mogao.media.pictures import is_video
from mogao.storage import PathLike, identities

_SUFFIXES = formats.PICTURE_SUFFIXES | formats.VIDEO_SUFFIXES
_is_folder = os.path.isdir  # Path.is_dir raises for a name that is too long, which should fail only its own file.


class Task(NamedTuple):
    source: Path
    output: Path
    in_input_folder: bool  # Whether a file in the output's place would be among the user's inputs.


def is_folder_run(inputs: Sequence[PathLike], output: PathLike) -> bool:
    """Whether `output` names a folder, and not the one file to write."""
    return (
        len(inputs) > 1
        or _is_folder(inputs[0])
        or _is_folder(output)
        or os.fspath(output).endswith(("/", os.sep))
        or not (Path(output).suffix or Path(output).exists())
    )


def plan(inputs: Sequence[PathLike], folder: PathLike, pyramid: bool = False) -> list[Task]:
    """Mirror files and folders inside `folder`. Where there are several inputs, each folder keeps its own name."""
    folder = Path(folder)
    if not folder.is_dir() and (folder.exists() or folder.suffix.lower() in _SUFFIXES | formats.LAYERED.keys()):
        raise MogaoError(f"the output for a folder or several pictures must be a folder, not {folder}")
    found = {given: find_pictures(given) for given in map(Path, inputs) if _is_folder(given)}
    tasks: dict[Path, Path] = {}
    for given in map(Path, inputs):
        names = _names(given, found[given], folder, len(inputs) > 1) if given in found else {Path(given.name): given}
        for name, source in names.items():
            output = folder / name
            if ending := _added_ending(source, pyramid):
                while (name := Path(f"{name}{ending}")) in names:  # A folder may hold both a.gif and a.gif.png.
                    pass
                output = folder / name
            if os.path.realpath(tasks.setdefault(output, source)) != os.path.realpath(source):
                raise MogaoError(f"{tasks[output]} and {source} would both be written to {output}")
    if not tasks:
        raise MogaoError(f"there are no pictures in {', '.join(map(str, inputs))}")
    # By identity, since links and case give one place many names.
    searched = identities([*found, *(path for paths in found.values() for path in paths)]).keys()
    return [
        Task(source, output, not searched.isdisjoint(identities([output, *Path(os.path.realpath(output)).parents])))
        for output, source in tasks.items()
    ]


def _names(given: Path, found: Sequence[Path], folder: Path, keep_name: bool) -> dict[Path, Path]:
    """The pictures of one input folder, by their names inside the output folder."""
    real, real_output = given.resolve(), folder.resolve()
    if not real.is_relative_to(real_output):  # Earlier results are not painted again.
        found = [path for path in found if not path.parent.resolve().is_relative_to(real_output)]
    prefix = Path((real if given.name in ("", "..") else given).name if keep_name else "")
    return {prefix / path.relative_to(given): path for path in found}


def _added_ending(source: Path, pyramid: bool) -> str:
    """Where the format must change, an ending is added and never swapped, so that a.gif and a.png stay apart."""
    suffix = source.suffix.lower()
    if is_video(source):  # A GIF has no place for the record that lets a later run skip it.
        return ".mp4" if formats.WRITABLE_VIDEO.get(suffix) in (None, formats.GIF) else ""
    if pyramid:
        return "" if formats.WRITABLE.get(suffix) is formats.TIFF else ".tif"
    return "" if suffix in formats.WRITABLE else ".png"
