"""Showing a run over files."""

from collections.abc import Sequence
from pathlib import Path

import typer

from mogao.cli.console import print_message, progress
from mogao.pipelines.batch import FileJob, run


def run_and_show(job: FileJob, inputs: Sequence[Path], output: str, overwrite: bool) -> None:
    """Show the progress, and after a folder its failures and a summary."""
    with progress(f"{job.verb.capitalize()}ing") as advance:
        summary = run(job, inputs, output, overwrite, advance)
    if summary is None:
        return
    for reason in summary.failed.values():
        print_message(f"error: {reason}")
    counts = f"{len(summary.painted)} {job.verb}ed, {len(summary.skipped)} up to date, {len(summary.failed)} failed"
    print_message(f"{counts}, in {output}")
    if summary.failed:
        raise typer.Exit(1)
