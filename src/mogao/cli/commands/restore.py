"""`mogao restore`."""

from pathlib import Path
from typing import Annotated

import typer

from mogao.cli import options
from mogao.cli.console import print_message
from mogao.conservation.remarks import remarks
from mogao.conservation.restoration.options import SENSITIVITY, Fill, Options
from mogao.errors import MogaoError


def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", readable=False, help="Damaged pictures, or folders of them.")
    ],
    output: options.OutputName,
    mask: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="White marks the losses. Without it, Mogao finds them.")
    ] = None,
    fill: Annotated[
        Fill, typer.Option(help="Paint that continues the wall, one plain tone, or fine upright hatching.")
    ] = "paint",
    sensitivity: Annotated[
        float | None,
        typer.Option(metavar="0..1", help=f"How readily damage is marked, with no --mask. It is {SENSITIVITY}."),
    ] = None,
    save_mask: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Write the mask, to be corrected and given back.")
    ] = None,
    references: Annotated[
        list[Path] | None,
        typer.Option(
            "--reference", "-r", metavar="PICTURE", help="Intact paint, to prompt the fill in place of the wall's own."
        ),
    ] = None,
    report: options.Report = None,
    author: options.Author = None,
    note: options.Note = None,
    model: options.Model = None,
    detector: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The same, for the network that finds damage.")
    ] = None,
    device: options.Device = "cpu",
    pyramid: options.Pyramid = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find and fill a mural's losses, and change no other pixel."""
    if mask and sensitivity is not None:
        raise MogaoError("--sensitivity is for finding the damage, so it takes no --mask")
    if (save_mask or report) and (len(inputs) > 1 or inputs[0].is_dir()):
        raise MogaoError("--save-mask and --report take one picture")
    choices = vars(Options(fill, SENSITIVITY if sensitivity is None else sensitivity)) | remarks(author, note)

    from mogao.cli.batch import run_and_show
    from mogao.pipelines.restoring import RestoreFiles

    networks = {"model": model, "detector": detector, "device": device}
    job = RestoreFiles(mask, references or [], networks, choices, save_mask, report, pyramid, overwrite)
    run_and_show(job, inputs, output, overwrite)
    if not (mask or save_mask or report):
        print_message("the damage was found by a network, which can take fine paint for it; check with --save-mask")
