"""Full-size files, made one at a time while their pages watch the progress."""

import secrets
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

from mogao.errors import MogaoError
from mogao.studio import notes
from mogao.studio.uploads import GoneError, safe_suffix

KEPT = 8

Save = Callable[[Path, Callable[[float], None]], object]
"""Writes a file, and reports the share that is done."""


class Download:
    def __init__(self, name: str, save: Save, path: Path, worker: ThreadPoolExecutor) -> None:
        self.path, self.name = path, name
        self.progress, self._cancelled = 0.0, False
        self.notes: list[str] = []
        self.future = worker.submit(self._make, save)

    def is_done(self) -> bool:
        """Raises whatever stopped the work."""
        if not self.future.done():
            return False
        try:
            self.future.result()
        except MogaoError as error:
            raise MogaoError(self._named(str(error))) from error
        return True

    def discard(self) -> None:
        self._cancelled = True
        self.future.cancel()
        self.future.add_done_callback(lambda _: self.path.unlink(missing_ok=True))

    def _make(self, save: Save) -> None:
        with notes.collected() as warned:
            save(self.path, self._advance)
        self.notes = [*dict.fromkeys(map(self._named, warned))]

    def _named(self, line: str) -> str:
        """With the name that the user will see, in place of the temporary one."""
        return line.replace(str(self.path), self.name).replace(self.path.name, self.name)

    def _advance(self, share: float) -> None:
        if self._cancelled:
            raise CancelledError
        self.progress = share


class Downloads:
    """For use from one thread."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._worker = folder, ThreadPoolExecutor(1)
        self._kept: dict[str, Download] = {}

    def start(self, name: str, save: Save) -> str:
        if len(self._kept) >= KEPT:
            oldest = next(iter(self._kept))
            if not self._kept[oldest].future.done():
                raise MogaoError(f"{KEPT} downloads are under way; wait for one, or cancel it")
            self.discard(oldest)
        key = secrets.token_hex(16)
        self._kept[key] = Download(name, save, self._folder / (key + safe_suffix(name)), self._worker)
        return key

    def __getitem__(self, key: str) -> Download:
        if key not in self._kept:
            raise GoneError("the studio does not have this download; start it again")
        return self._kept[key]

    def discard(self, key: str) -> None:
        self[key].discard()
        del self._kept[key]

    def close(self) -> None:
        for key in list(self._kept):
            self.discard(key)
        self._worker.shutdown()
