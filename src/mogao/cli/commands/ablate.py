"""`mogao ablate`."""

from pathlib import Path
from typing import Annotated

import typer

from mogao.cli.commands.train import Cache, Overrides, PhotoDirs, Steps, StyleDirs
from mogao.cli.console import print_message, progress
from mogao.cli.options import Device, Networks

Rows = Annotated[list[str] | None, typer.Option("--row", metavar="NAME", help="Only this row. Repeat it for several.")]


def command(
    recipe: Annotated[str, typer.Argument(help="dh-mamba-paper, dh-mamba-tiny, stymam-paper or a TOML file.")],
    content: PhotoDirs,
    style: StyleDirs,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A folder for the runs.")],
    steps: Steps = None,
    overrides: Overrides = None,
    rows: Rows = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="How many times to train each row.")] = 2,
    pairs: Annotated[int, typer.Option(min=2, metavar="N", help="Score at most this many held-out photos.")] = 400,
    fast: Annotated[bool, typer.Option("--fast", help="Score in bfloat16, on a CPU that has it.")] = False,
    cache: Cache = None,
    networks: Networks = None,
    device: Device = "cpu",
) -> None:
    """Train and score every ablation in the recipe's paper, and print the table. The same command resumes."""
    from mogao.training.ablation.study import ablate
    from mogao.training.distributed import distributed_context, keep_freed_memory
    from mogao.training.recipe import load_recipe
    from mogao.training.run import TrainingJob

    job = TrainingJob(load_recipe(recipe, overrides or [], steps), content, style, output, None, cache, networks)
    keep_freed_memory()
    with distributed_context(device) as context, progress("ablating") as advance:
        table = ablate(job, context, rows or [], seeds, pairs, fast, print_message, advance)
    print(table, end="")
