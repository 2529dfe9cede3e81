"""`mogao learn`."""

from pathlib import Path
from typing import Annotated

import typer

from mogao.cli.console import print_message, progress
from mogao.cli.options import Device, Networks


def command(
    pictures: Annotated[list[Path], typer.Argument(metavar="PICTURES...", help="Pictures, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The style file, such as my.mogao.")],
    minutes: Annotated[
        float, typer.Option(metavar="M", help="Also train a network, for this long. Ctrl-C keeps the best.")
    ] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
    networks: Networks = None,
    device: Device = "cpu",
) -> None:
    """Make a style file from one picture or a collection."""
    from mogao.training.distributed import keep_freed_memory
    from mogao.training.learning import learn

    keep_freed_memory()
    with progress("Learning") as advance:
        learn(
            pictures,
            output,
            minutes,
            overwrite=overwrite,
            device=device,
            networks=networks,
            say=print_message,
            advance=advance,
        )
    print_message(f"paint with: mogao stylize PHOTO --style {output} -o OUT")
