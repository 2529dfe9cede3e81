"""Writing files so that nothing is lost, and naming them by their contents."""

import hashlib
import os
import re
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from mogao.errors import MogaoError

PathLike = str | os.PathLike[str]

Progress = Callable[[float], None]
"""Called with the share of the work that is done, from 0 to 1."""

before_replacing: ContextVar[Callable[[PathLike], object] | None] = ContextVar("before_replacing", default=None)
"""If this is set, `atomic` calls it with the path just before the rename. It may raise, to keep what is there."""

_PARTIAL = re.compile(r"(\.mogao-[0-9a-f]{12})(\.[^.]*|-lock)?")
_IDLE_SECONDS = 600  # A partial file with no lock beside it is dead once it has not changed for this long.
_CROWDED = 1000
_crowded_folders: set[Path] = set()  # Listing these for every file written would take quadratic time.


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield an empty file beside `path`, with its suffix, that becomes `path` if the block succeeds.

    Missing folders are made. After any failure the temporary file is gone and `path` is as it was.
    """
    final, stem = Path(os.path.realpath(path)), f".mogao-{secrets.token_hex(6)}"
    # The lock has a file of its own because on an SMB share it would also keep the encoder out.
    temporary, lock = final.with_name(stem + final.suffix), final.with_name(f"{stem}-lock")
    try:
        if final.exists() and not final.is_file():
            raise MogaoError(f"cannot write {path}: it is {'a folder' if final.is_dir() else 'not an ordinary file'}")
        with suppress(FileExistsError):  # A file in the folder's place is named better by the error of `open`.
            final.parent.mkdir(parents=True, exist_ok=True)
        if final.parent not in _crowded_folders:
            remove_dead_partials(final.parent)
        with lock.open("xb") as held:
            with suppress(OSError):  # Some file systems have no locks, and there no partial file is taken for dead.
                _lock(held, wait=True)
            temporary.touch(exist_ok=False)
            yield temporary
            if check := before_replacing.get():
                check(path)
            if final.exists():
                shutil.copymode(final, temporary)
            temporary.replace(final)
    except OSError as error:
        raise MogaoError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        for leftover in temporary, lock:
            with suppress(OSError):
                leftover.unlink()


def remove_dead_partials(folder: Path) -> None:
    """Remove what `atomic` left in `folder` when its process was killed. A live process still holds its lock."""
    names: list[str] = []
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208 (much faster than making a Path of each)
    if len(names) > _CROWDED:
        _crowded_folders.add(folder)
    found = sorted(filter(None, map(_PARTIAL.fullmatch, names)), key=lambda match: match[2] == "-lock")
    for match in found:  # Locks come last, since a partial file is judged by its lock.
        partial, lock = folder / match[0], folder / f"{match[1]}-lock"
        with suppress(OSError):
            if lock.exists():
                with lock.open("r+b") as held:
                    _lock(held, wait=False)
                lock.unlink()
                partial.unlink()
            elif time.time() - partial.stat().st_mtime > _IDLE_SECONDS:
                partial.unlink()


def _lock(file: BinaryIO, wait: bool) -> None:
    """Windows needs none, since it refuses to remove a file that is open."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def check_suffix(path: PathLike, kind: str, *suffixes: str) -> Path:
    """Refuse a name for this kind of output unless it has one of the endings."""
    if Path(path).suffix.lower() not in suffixes:
        raise MogaoError(f"cannot write {path}: a {kind}'s name must end in {suffixes[0]}")
    return Path(path)


def check_readable(path: PathLike) -> None:
    """Refuse all but an ordinary file with something in it. The system says why better than a decoder does."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise OSError(f"it is {'a folder' if stat.S_ISDIR(status.st_mode) else 'not an ordinary file'}")
        Path(path).open("rb").close()
        if not status.st_size:
            raise OSError("the file is empty")
    except OSError as error:
        raise MogaoError(f"cannot read {path}: {error.strerror or error}") from error


def file_hash(path: PathLike) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def protect_inputs(inputs: Iterable[PathLike], outputs: Iterable[PathLike]) -> None:
    """Refuse if an output is one of the inputs, under any name or link. Paths that do not exist are passed over."""
    taken = identities(inputs)
    for identity, output in identities(outputs).items():
        if identity in taken:
            raise MogaoError(f"writing {output} would overwrite the input {taken[identity]}; choose another output")


def identities(paths: Iterable[PathLike]) -> dict[tuple[int, int], PathLike]:
    """The paths that exist, by device and inode."""
    found = {}
    for path in paths:
        with suppress(OSError):
            status = Path(os.path.realpath(path)).stat()
            found[status.st_dev, status.st_ino] = path
    return found
