"""Painting many files: what is already done is skipped, and a failure does not stop the rest."""

import os
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import Any

from mogao.errors import MogaoError
from mogao.media import provenance
from mogao.media.arrays import PictureLike
from mogao.media.pictures import is_video
from mogao.pipelines.files import Job, Progress, check_file, make_job
from mogao.pipelines.plan import Task, plan
from mogao.storage import PathLike, protect_inputs

_MOST_AT_ONCE = 8  # Each file takes up to a few hundred megabytes.


@dataclass
class Report:
    """The outputs that were written, those that were up to date, and the reason for each source that failed."""

    painted: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    failed: dict[Path, str] = field(default_factory=dict)


def paint_folder(
    source: PathLike,
    output: PathLike,
    style: Any = None,
    mask: PictureLike | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Paint every picture under `source` into the same tree under `output`. The options are those of `paint_file`.

    A file that Mogao did not paint is left alone and counts as a failure, unless `overwrite` is set.
    """
    tasks = plan([source], output, options.get("pyramid", False))
    return paint_all(tasks, make_job(style, mask, **options), overwrite, progress)


def paint_all(tasks: Sequence[Task], job: Job, overwrite: bool = False, progress: Progress | None = None) -> Report:
    """Do the tasks, a few at a time. After an interruption, each output is whole or absent."""
    protect_inputs([*(task.source for task in tasks), *job.inputs], [task.output for task in tasks])
    stopping, counting = Event(), Lock()
    total = 0.0

    def attempt(task: Task) -> bool:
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
            return _paint(task, job, overwrite, advance)
        finally:
            advance(1)

    from mogao.kernels.threads import sharing_cores

    report = Report()
    with sharing_cores(min(len(tasks), _MOST_AT_ONCE)) as pool:
        try:
            for task, result in [(task, pool.submit(attempt, task)) for task in tasks]:
                try:
                    (report.painted if result.result() else report.skipped).append(task.output)
                except MogaoError as error:
                    report.failed[task.source] = (
                        str(error) if str(task.source) in str(error) else f"{task.source}: {error}"
                    )
        finally:
            stopping.set()
    return report


def _paint(task: Task, job: Job, overwrite: bool, progress: Progress) -> bool:
    """False if the output is up to date."""
    picture = check_file(*task, job.settings, [mask for _, mask in job.regions], job.pyramid)
    if os.path.isfile(task.output) and not overwrite:  # noqa: PTH113 (Path.is_file raises if the folder is closed)
        found = _record(task.output) or {}
        if found == job.record(picture):
            return False
        if found.get("source_type") != provenance.PAINTED:
            raise MogaoError(f"{task.output} exists and Mogao did not paint it; move it, or ask to --overwrite")
    job.paint(picture, task.output, progress)
    return True


def _record(output: Path) -> dict[str, Any] | None:
    if not is_video(output):
        return provenance.read_record(output)
    from mogao.media.video.writing import read_record

    return read_record(output)
