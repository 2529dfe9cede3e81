"""Showing a run over files."""

from collections.abc import Sequence
from pathlib import Path

import typer

from mogao.cli.console import print_message, progress
from mogao.pipelines.batch import FileJob, run_file, run_folder
from mogao.pipelines.plan import is_folder_run


def run_and_show(job: FileJob, inputs: Sequence[Path], output: str, overwrite: bool) -> None:
    """Show the progress, and after a folder its failures and a summary."""
    with progress(f"{job.verb.capitalize()}ing") as advance:
        if not is_folder_run(inputs, output):
            run_file(job, inputs[0], output, advance)
            return
        summary = run_folder(job, inputs, output, overwrite, advance)
    for reason in summary.failed.values():
        print_message(f"error: {reason}")
    counts = f"{len(summary.painted)} {job.verb}ed, {len(summary.skipped)} up to date, {len(summary.failed)} failed"
    print_message(f"{counts}, in {output}")
    if summary.failed:
        raise typer.Exit(1)
