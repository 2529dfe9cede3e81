"""`mogao train`."""

from pathlib import Path
from typing import Annotated

import typer

from mogao.cli.console import progress
from mogao.cli.options import Device, Networks

PhotoDirs = Annotated[list[Path], typer.Option(metavar="DIR", help="A folder of photographs. May be repeated.")]
StyleDirs = Annotated[list[Path], typer.Option(metavar="DIR", help="A folder of style pictures. May be repeated.")]
Steps = Annotated[int | None, typer.Option(min=1, metavar="N", help="Train for this long, whatever the recipe says.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in optimizer.lr=1e-3.")
]
Cache = Annotated[Path | None, typer.Option(metavar="DIR", help="Keep resized pictures here, for other runs to share.")]


def command(
    recipe: Annotated[
        str, typer.Argument(help="A built-in recipe, such as dh-mamba-paper, a TOML file or a run.json.")
    ],
    content: PhotoDirs,
    style: StyleDirs,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="RUN", help="The run's folder.")],
    steps: Steps = None,
    overrides: Overrides = None,
    start: Annotated[
        Path | None, typer.Option(metavar="WEIGHTS", help="A weights file or a run to begin from.")
    ] = None,
    cache: Cache = None,
    networks: Networks = None,
    device: Device = "cpu",
) -> None:
    """Train a network from a recipe. The same command resumes a run that was stopped."""
    from mogao.training.distributed import distributed_context, keep_freed_memory
    from mogao.training.recipe import load_recipe
    from mogao.training.run import TrainingJob, train

    job = TrainingJob(load_recipe(recipe, overrides or [], steps), content, style, output, start, cache, networks)
    keep_freed_memory()
    with distributed_context(device) as context, progress("training") as advance:
        train(job, context, lambda line: print(line, flush=True), advance)
