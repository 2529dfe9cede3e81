"""The files that pages have sent. Only the latest are kept: a page sends its own again when it finds one gone."""

import hashlib
import secrets
import weakref
from collections import OrderedDict
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from threading import Lock

import numpy as np
from starlette.concurrency import run_in_threadpool

from mogao.errors import MogaoError
from mogao.media.arrays import as_picture
from mogao.media.formats import PICTURE_SUFFIXES
from mogao.media.pictures import Picture, open_picture
from mogao.media.vips import Size
from mogao.pipelines.scale import output_size
from mogao.studio import notes

MOST_BYTES, MOST_PIXELS = 500_000_000, 200_000_000
KEPT = 20
PREVIEW_SIDE = 1280


class GoneError(MogaoError):
    """An upload or a download that is no longer kept."""


class Upload:
    """A picture or a style file. `name` is only ever shown, and the file at `path` lasts as long as this object."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self.notes: list[str] = []
        weakref.finalize(self, path.unlink, missing_ok=True)

    @contextmanager
    def named(self) -> Iterator[None]:
        """Errors and notes speak of the file by the name that its owner knows."""
        try:
            with notes.collected() as warned:
                yield
        except MogaoError as error:
            raise MogaoError(str(error).replace(str(self.path), self.name)) from error
        self.notes += [note.replace(str(self.path), self.name) for note in warned]

    @cached_property
    def picture(self) -> Picture:
        with self.named():
            picture = open_picture(self.path)
        check_pixels(self.name, picture.size)
        picture.name = self.name
        return picture

    @cached_property
    def small(self) -> np.ndarray:
        return self.picture.reduced(*preview_size(self.picture.size))

    def reduced(self, size: Size) -> np.ndarray:
        """Like `picture.reduced`, but the file is read again only for detail that the small copy lacks."""
        lacking = max(self.small.shape[:2]) < min(max(size), max(self.picture.size))
        return (self.picture if lacking else as_picture(self.small)).reduced(*size)


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, Lock()
        self._kept: OrderedDict[str, Upload] = OrderedDict()

    async def add(self, name: str, body: AsyncIterable[bytes], is_style: bool) -> tuple[str, Upload]:
        """The key follows from the name and the contents, so a file that is sent again gets the same one."""
        name = PurePosixPath(name).name or "picture"
        suffix = PurePosixPath(name).suffix.lower()
        path = self._folder / (secrets.token_hex(8) + suffix * (suffix in PICTURE_SUFFIXES))
        upload, digest = Upload(path, name), hashlib.sha256(f"{name}/".encode())
        try:
            with path.open("wb") as file:
                async for chunk in body:
                    digest.update(chunk)
                    file.write(chunk)
            if path.suffix or not is_style:  # As for --style, any other ending means a style file.
                await run_in_threadpool(lambda: upload.small)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        with self._lock:
            self._kept.setdefault(key := digest.hexdigest(), upload)
            self._kept.move_to_end(key)
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
        return key, upload

    def __getitem__(self, key: str) -> Upload:
        with self._lock:
            if key not in self._kept:
                raise GoneError("the studio does not have this picture; open it again")
            self._kept.move_to_end(key)
            return self._kept[key]


def preview_size(size: Size) -> Size:
    return output_size(*size, min(max(size), PREVIEW_SIDE))


def check_pixels(name: str, size: Size) -> None:
    if size[0] * size[1] > MOST_PIXELS:
        raise MogaoError(
            f"{name}: {size[0]:,} × {size[1]:,} pixels is over the studio's limit of "
            f"{MOST_PIXELS // 10**6} megapixels; the command line takes larger pictures"
        )
