"""Writing files so that nothing is lost, and naming them by their contents."""

import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mogao.errors import MogaoError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield an empty file beside `path`, with its suffix, that becomes `path` if the block succeeds.

    Missing folders are made. After any failure the temporary file is gone and `path` is as it was.
    """
    final = Path(os.path.realpath(path))
    temporary = final.with_name(f".mogao-{secrets.token_hex(6)}{final.suffix}")
    try:
        if final.exists() and not final.is_file():
            raise MogaoError(f"cannot write {path}: it is {'a folder' if final.is_dir() else 'not an ordinary file'}")
        with suppress(FileExistsError):  # A file in the folder's place is named better by the next line's error.
            final.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
        yield temporary
        if final.exists():
            shutil.copymode(final, temporary)
        temporary.replace(final)
    except OSError as error:
        raise MogaoError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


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
    taken = _identities(inputs)
    for identity, output in _identities(outputs).items():
        if identity in taken:
            raise MogaoError(f"writing {output} would overwrite the input {taken[identity]}; choose another output")


def _identities(paths: Iterable[PathLike]) -> dict[tuple[int, int], PathLike]:
    found = {}
    for path in paths:
        with suppress(OSError):
            status = Path(os.path.realpath(path)).stat()
            found[status.st_dev, status.st_ino] = path
    return found
