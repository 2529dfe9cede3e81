"""The runner for files and folders: what is done is skipped, no work is lost, and a failure does not stop the rest."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import Any, Self

from mogao.errors import MogaoError
from mogao.media import provenance
from mogao.media.checksum import is_unchanged
from mogao.media.pictures import is_video
from mogao.pipelines.plan import Task, plan
from mogao.storage import PathLike, Progress, before_replacing, protect_inputs, remove_dead_partials

_MAX_WORKERS = 8  # Each file takes up to a few hundred megabytes.


class FileJob(ABC):
    """What a run does to each file."""

    verb: str  # As in "Mogao did not paint it".
    parallel = False  # Whether several files are done at once, on PyTorch's threads.
    pyramid: bool
    inputs: Sequence[PathLike]  # The styles, masks and other files that every output is made from.
    extras: Sequence[Path] = ()  # Reports and LUTs, which are written with the one picture.

    @property
    @abstractmethod
    def regions(self) -> Sequence[Any]:
        """The slow preparation that all files share. It is done on first use, and kept."""

    @abstractmethod
    def open(self, source: PathLike, output: PathLike) -> Any:
        """Open `source`, and refuse whatever its header shows would fail later."""

    def in_folder(self, source: Path) -> Self:
        """The job for this one of a folder's files. It is asked for after `regions`, which it may share."""
        return self

    @abstractmethod
    def record(self, picture: Any) -> dict[str, Any]:
        """The `provenance.record` that `save` writes."""

    @abstractmethod
    def save(self, picture: Any, output: PathLike, progress: Progress | None = None) -> None:
        """Write the output and the extras, each through `checksum.sealed`."""


@dataclass
class FolderSummary:
    """The outputs that were written, those that were up to date, and the reason for each source that failed."""

    painted: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    failed: dict[Path, str] = field(default_factory=dict)


def run_file(job: FileJob, source: PathLike, output: PathLike, progress: Progress | None = None) -> None:
    """Write `output`, in place of whatever is there but an input."""
    protect_inputs([source, *job.inputs], [output, *job.extras])
    job.save(job.open(source, output), output, progress)


def run_folder(
    job: FileJob, inputs: Sequence[PathLike], folder: PathLike, overwrite: bool, progress: Progress | None
) -> FolderSummary:
    """Mirror files and folders inside `folder`. After an interruption, each output is whole or absent."""
    tasks = plan(inputs, folder, job.pyramid)
    if job.extras and len(tasks) > 1:
        raise MogaoError("--save-lut and --report take one input; fit one scan, then give the others its --lut")
    outputs = [*(task.output for task in tasks), *job.extras]
    protect_inputs([*(task.source for task in tasks), *job.inputs], outputs)
    # A mistake in the one file that was named need not wait for the next line.
    opened = {task: job.open(task.source, task.output) for task in tasks[:1] if [task.source] == [*map(Path, inputs)]}
    _ = job.regions  # A bad style or reference fails the run, and not each file.
    for parent in {Path(folder), *(output.parent for output in outputs)}:
        remove_dead_partials(parent)
    summary, stopping, counting, total = FolderSummary(), Event(), Lock(), 0.0

    def attempt(task: Task) -> bool | str:
        done = 0.0

        def advance(share: float) -> None:
            nonlocal done, total
            if stopping.is_set():
                raise CancelledError
            with counting:
                total, done = total + share - done, share
                if progress:
                    progress(min(total / len(tasks), 1))

        try:
            picture = opened.get(task) or job.open(task.source, task.output)
            result: bool | str = copy_context().run(
                _update, job.in_folder(task.source), task, picture, overwrite, advance
            )
        except (MogaoError, OSError) as error:
            result = str(error) if str(task.source) in str(error) else f"{task.source}: {error}"
        except ModuleNotFoundError as error:
            result = f"{task.source}: this file needs the Python package {error.name}, which is not installed"
        advance(1)
        return result

    with _mapper(min(len(tasks), _MAX_WORKERS) if job.parallel else 1) as mapped:
        try:
            for task, result in zip(tasks, mapped(attempt, tasks), strict=True):
                if isinstance(result, str):
                    summary.failed[task.source] = result
                else:
                    (summary.painted if result else summary.skipped).append(task.output)
        finally:
            stopping.set()
    return summary


@contextmanager
def _mapper(workers: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A single worker is the calling thread, which Ctrl-C stops at once."""
    if workers == 1:
        yield map
        return
    from mogao.kernels.threads import sharing_cores

    with sharing_cores(workers) as pool:
        yield pool.map


def _update(job: FileJob, task: Task, picture: Any, overwrite: bool, progress: Progress) -> bool:
    """Write the task's files. False if they are up to date."""
    record = job.record(picture)
    records = {task.output: record} | dict.fromkeys(job.extras, provenance.abridged(record))
    if not overwrite and all(_read_record(path) == wanted for path, wanted in records.items()):
        for path in records:
            if not is_unchanged(path):
                warnings.warn(f"{path} has been changed since Mogao wrote it, and is kept as it is", stacklevel=2)
        return False

    def check_replaceable(path: PathLike) -> None:
        if (found := _read_record(Path(path))) is None:
            return
        if found.get("source_type") != record["source_type"]:
            reason = f"exists and Mogao did not {job.verb} it"
            if task.in_input_folder and path == task.output:
                raise MogaoError(f"{path} {reason}; it lies in an input folder, so choose another output")
        elif found.get("input") != record["input"]:
            reason = "was made from another picture"
        elif not is_unchanged(path):
            reason = "may have been changed since Mogao wrote it"
        else:
            return
        if not overwrite:
            raise MogaoError(f"{path} {reason}; move it, or ask to --overwrite")

    for path in records:
        check_replaceable(path)
    before_replacing.set(check_replaceable)  # Another run, or the user, may write there in the meantime.
    job.save(picture, task.output, progress)
    return True


def _read_record(path: Path) -> dict[str, Any] | None:
    """None if there is no such file, and empty if it has no record."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for some names)
        return None
    if not is_video(path):
        return provenance.read_record(path) or {}
    from mogao.media.video.writing import read_record

    return read_record(path) or {}
