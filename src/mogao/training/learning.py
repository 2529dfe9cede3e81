"""`mogao.learn`: a style file from a user's pictures."""

import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from time import monotonic

from mogao.errors import MogaoError
from mogao.kernels.devices import find_device
from mogao.media.folders import find_pictures
from mogao.media.formats import PICTURE_SUFFIXES
from mogao.storage import PathLike, Progress, protect_inputs
from mogao.styles.collection import collection_spec
from mogao.styles.style_file import save_style

PREVIEW = ".preview.jpg"


def learn(
    pictures: PathLike | Iterable[PathLike],
    output: PathLike,
    minutes: float = 0,
    *,
    overwrite: bool = False,
    device: str = "cpu",
    networks: PathLike | None = None,
    say: Callable[[str], None] = lambda line: None,
    advance: Progress = lambda share: None,
) -> Path:
    """Write a style file from pictures, or folders of them, and return its path.

    With `minutes`, a network is also trained for that long. The file always holds the best style so far, and
    `<output>.preview.jpg` shows it. `networks` is a folder that holds VGG-16, in place of the model hub.
    """
    if not 0 <= minutes < math.inf:
        raise MogaoError(f"minutes must be 0 or more, not {minutes}")
    start, path, paths, place = monotonic(), Path(output), _found(pictures), find_device(device)
    if path.suffix.lower() in PICTURE_SUFFIXES:
        raise MogaoError(f"{path} would be taken for a picture; name the style file {path.with_suffix('.mogao')}")
    preview = path.parent / (path.name + PREVIEW)
    protect_inputs(paths, [path, preview] if minutes else [path])
    if path.is_file() and not overwrite:
        raise MogaoError(f"{path} already exists; choose another name, or replace it with --overwrite")
    spec = collection_spec(paths)
    if not minutes:
        save_style(spec, path)
        return path
    from mogao.training.fine_tuning import FineTuner  # needs the `train` extra

    folder = None if networks is None else Path(networks)
    FineTuner(spec, paths, path, preview, place, folder, say).run(start + 60 * minutes, advance)
    return path


def _found(pictures: PathLike | Iterable[PathLike]) -> list[Path]:
    given = [Path(path) for path in ([pictures] if isinstance(pictures, str | os.PathLike) else pictures)]
    paths = []
    for path in given:
        if not path.exists():
            raise MogaoError(f"there is no picture or folder called {path}")
        paths += [p for p in find_pictures(path) if not p.name.endswith(PREVIEW)] if path.is_dir() else [path]
    if not paths:
        raise MogaoError(f"there are no pictures in {', '.join(map(str, given)) or 'an empty list'}")
    return paths
