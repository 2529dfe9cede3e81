"""Showing folders of photos to the teachers."""

import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch

from mogao.errors import MogaoError
from mogao.media.folders import find_pictures
from mogao.media.pictures import open_picture
from mogao.storage import Progress, check_readable, file_hash
from mogao.training.targets.teacher import Teacher, read_entry, write_entry

LONGEST_SIDE, LONGEST_SHAPE = 1600, 8


def find_photos(folders: Sequence[Path]) -> dict[str, Path]:
    """Each distinct photo by its hash. The hashes' order mixes the folders, so a run that stops early is balanced."""
    photos: dict[str, Path] = {}
    for folder in folders:
        if not (paths := find_pictures(folder)):
            raise MogaoError(f"there are no pictures in {folder}")
        for path in paths:
            try:
                check_readable(path)
                photos.setdefault(file_hash(path), path)
            except MogaoError as error:
                warnings.warn(f"skipping a picture: {error}", stacklevel=2)
    return dict(sorted(photos.items()))


def read_photo(path: Path) -> np.ndarray:
    """uint8 [H, W, 3], as the teachers see it: upright, in sRGB, and reduced if it is large."""
    picture = open_picture(path)
    if max(picture.size) > LONGEST_SHAPE * min(picture.size):
        raise MogaoError(f"{path} is over {LONGEST_SHAPE} times as long as it is wide")
    scale = min(1, LONGEST_SIDE / max(picture.size))
    return picture.reduced(*(round(n * scale) for n in picture.size))[..., :3].copy()


def label_photos(
    photos: dict[str, Path],
    teachers: Sequence[Teacher],
    folder: Path,
    networks: Path | None,
    device: torch.device,
    advance: Progress = lambda share: None,
) -> dict[str, Path]:
    """Make the labels that `folder` lacks, and give the photos that now have them all."""
    load, labelled = cache(lambda teacher: teacher.load(networks, device)), dict(photos)
    missing = {key: [t for t in teachers if read_entry(t.entry(folder, key)) is None] for key in photos}
    wanted = [key for key in photos if missing[key]]
    for done, key in enumerate(wanted):
        advance(done / len(wanted))
        try:
            photo = read_photo(photos[key])
        except MogaoError as error:
            warnings.warn(f"skipping a picture: {error}", stacklevel=2)
            del labelled[key]
            continue
        for teacher in missing[key]:
            with torch.no_grad():
                write_entry(teacher.entry(folder, key), load(teacher)(photo))
    return labelled
