"""The files that pages have sent. Only the latest are kept: a page sends its own again when it finds one gone."""

import hashlib
import re
import secrets
import weakref
from collections import OrderedDict
from collections.abc import AsyncIterable, Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import Any

import numpy as np
from starlette.concurrency import run_in_threadpool

from mogao.errors import MogaoError
from mogao.media.arrays import as_picture
from mogao.media.pictures import Picture, open_picture
from mogao.media.vips import Size
from mogao.pipelines.scale import output_size
from mogao.studio import notes

MOST_BYTES, MOST_PIXELS = 500_000_000, 200_000_000
KEPT = 20
PREVIEW_SIDE = 1280


class GoneError(MogaoError):
    """An upload or a download that is no longer kept. `key` tells the page which upload to send again."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


class Upload:
    """A picture or a style file. `name` is only ever shown, and the file at `path` lasts as long as this object.

    `digest` is the SHA-256 of the file. `is_drawn` marks a mask that was painted on the page.
    """

    def __init__(self, path: Path, name: str, is_drawn: bool = False) -> None:
        self.path, self.name, self.is_drawn, self.digest = path, name, is_drawn, ""
        weakref.finalize(self, path.unlink, missing_ok=True)

    @property
    def stem(self) -> str:
        """Short enough to make other names from."""
        return PurePosixPath(self.name).stem[:36]

    @contextmanager
    def named(self) -> Iterator[None]:
        """Errors speak of the file by the name that its owner knows."""
        try:
            yield
        except MogaoError as error:
            raise MogaoError(str(error).replace(str(self.path), self.name)) from error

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

    async def add(
        self, name: str, role: str, body: AsyncIterable[bytes], check: Callable[[Upload], dict[str, Any]]
    ) -> dict[str, Any]:
        """Keep a file if it passes `check`, and say what it is. A file that is sent again gets the same key."""
        name = re.sub(r"[\\\x00-\x1f]|^\.*$", "_", PurePosixPath(name).name)
        upload, digest = Upload(self._folder / (secrets.token_hex(8) + safe_suffix(name)), name), hashlib.sha256()
        try:
            with upload.path.open("wb") as file:
                async for chunk in body:
                    digest.update(chunk)
                    file.write(chunk)
            upload.digest = digest.hexdigest()
            with notes.collected() as warned, upload.named():
                facts = await run_in_threadpool(check, upload)
        except BaseException:
            upload.path.unlink(missing_ok=True)
            raise
        key = hashlib.sha256(f"{role}/{name}/{upload.digest}".encode()).hexdigest()
        with self._lock:
            self._kept.setdefault(key, upload)
            self._kept.move_to_end(key)
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
        lines = dict.fromkeys(note.replace(str(upload.path), name) for note in warned)
        return {"key": key, "name": name, "notes": [*lines], **facts}

    def __getitem__(self, key: str) -> Upload:
        with self._lock:
            if key not in self._kept:
                raise GoneError("the studio does not have this picture; open it again", key)
            self._kept.move_to_end(key)
            return self._kept[key]


def safe_suffix(name: str) -> str:
    """The ending of a name, which the library may go by, if a file on any system can have it."""
    return found[0].lower() if (found := re.search(r"\.[A-Za-z0-9]{1,16}$", name)) else ""


def preview_size(size: Size, side: int = PREVIEW_SIDE) -> Size:
    return output_size(*size, min(max(size), side))


def check_pixels(name: str, size: Size) -> None:
    if size[0] * size[1] > MOST_PIXELS:
        raise MogaoError(
            f"{name}: {size[0]:,} × {size[1]:,} pixels is over the studio's limit of "
            f"{MOST_PIXELS // 10**6} megapixels; the command line takes larger pictures"
        )
