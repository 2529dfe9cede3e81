"""Full-size files, made one at a time while their pages watch the progress."""

import secrets
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

from mogao.errors import MogaoError
from mogao.studio.uploads import GoneError
from mogao.studio.work import Work

KEPT = 8


class Download:
    def __init__(self, work: Work, path: Path, worker: ThreadPoolExecutor) -> None:
        self.path, self.name = path, work.file_name(path.suffix[1:])
        self.progress, self._cancelled = 0.0, False
        self.future = worker.submit(work.save, path, self._advance)

    def is_done(self) -> bool:
        """Raises whatever stopped the work."""
        if not self.future.done():
            return False
        try:
            self.future.result()
        except MogaoError as error:
            raise MogaoError(str(error).replace(str(self.path), self.name)) from error
        return True

    def discard(self) -> None:
        self._cancelled = True
        self.future.cancel()
        self.future.add_done_callback(lambda _: self.path.unlink(missing_ok=True))

    def _advance(self, share: float) -> None:
        if self._cancelled:
            raise CancelledError
        self.progress = share


class Downloads:
    """For use from one thread."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._worker = folder, ThreadPoolExecutor(1)
        self._kept: dict[str, Download] = {}

    def start(self, work: Work, ending: str) -> str:
        if len(self._kept) >= KEPT:
            oldest = next(iter(self._kept))
            if not self._kept[oldest].future.done():
                raise MogaoError(f"{KEPT} downloads are under way; wait for one, or cancel it")
            self.discard(oldest)
        key = secrets.token_hex(16)
        self._kept[key] = Download(work, self._folder / f"{key}.{ending}", self._worker)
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
