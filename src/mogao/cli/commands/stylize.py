"""`mogao stylize`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from mogao.cli import options
from mogao.cli.console import progress, say
from mogao.cli.options import DEFAULTS
from mogao.errors import MogaoError
from mogao.settings import Settings
from mogao.storage import protect_inputs
from mogao.styles.catalog import BUILT_IN, DEFAULT_STYLE, check_style_path


def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", readable=False, help="Pictures, videos, or folders of pictures.")
    ],
    output: options.Output,
    styles: Annotated[
        list[str] | None,
        typer.Option(
            "--style",
            "-s",
            metavar="STYLE",
            help="A built-in name, a picture or a style file. Repeat it to blend, or to give each mask its own."
            f"  [default: {DEFAULT_STYLE}]",
        ),
    ] = None,
    weights: Annotated[str | None, typer.Option(metavar="3,1", help="Blend the styles in these proportions.")] = None,
    masks: Annotated[
        list[Path] | None,
        typer.Option("--mask", metavar="PICTURE", help="Paint only where this picture is white. May be repeated."),
    ] = None,
    strength: options.Strength = DEFAULTS.strength,
    color: options.Color = DEFAULTS.color,
    hue: options.Hue = DEFAULTS.hue,
    saturation: options.Saturation = DEFAULTS.saturation,
    value: options.Value = DEFAULTS.value,
    brush: options.Brush = DEFAULTS.brush,
    size: options.Size = DEFAULTS.size,
    pyramid: options.Pyramid = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="In an output folder, paint afresh and replace any file in the way.")
    ] = False,
    model: options.Model = None,
    device: options.Device = "cpu",
) -> None:
    """Paint pictures and video as murals."""
    settings = Settings(
        strength=strength, color=color, hue=hue, saturation=saturation, value=value, brush=brush, size=size
    )
    styles, masks = styles or [DEFAULT_STYLE], masks or []
    shares = _shares(styles, weights, len(masks))
    for style in styles:
        _check_style(style)
    if model and not model.exists():
        raise MogaoError(f"there is no weights file or training run called {model}")

    from mogao.media.masks import Mask, open_mask
    from mogao.pipelines import batch, files
    from mogao.pipelines.plan import Task, is_folder_run, plan

    many = is_folder_run(inputs, output)
    tasks = plan(inputs, output, pyramid) if many else [Task(inputs[0], Path(output))]
    used = [*(Path(style) for style in styles if style not in BUILT_IN), *masks]
    used += [model, model / "weights.safetensors"] if model else []
    protect_inputs([*(task.source for task in tasks), *used], [task.output for task in tasks])
    opened: list[Mask | None] = [open_mask(mask) for mask in masks]
    opened = opened or [None]
    if len(tasks) == 1:
        picture = files.check_file(*tasks[0], settings, opened, pyramid)

    from mogao.pipelines.stylizer import Stylizer  # Only now, so that a mistake above does not wait for PyTorch.

    stylizer = Stylizer(model, device)
    encoded = [stylizer.style(style) for style in styles]
    if shares:
        encoded = [stylizer.blend(list(zip(encoded, shares, strict=True)))] * len(opened)
    job = files.Job(stylizer, list(zip(encoded, opened, strict=True)), settings, pyramid)
    with progress("Painting") as advance:
        if not many:
            job.paint(picture, output, advance)
            return
        report = batch.paint_all(tasks, job, overwrite, advance)
    for reason in report.failed.values():
        say(f"error: {reason}")
    say(f"{len(report.painted)} painted, {len(report.skipped)} up to date, {len(report.failed)} failed, in {output}")
    if report.failed:
        raise typer.Exit(1)


def _shares(styles: list[str], weights: str | None, masks: int) -> list[float] | None:
    """The proportions of the one blend that is painted everywhere, or None if each mask has its own style."""
    if weights is None:
        if len(styles) == 1 or not masks:
            return [1.0] * len(styles)
        if len(styles) != masks:
            raise MogaoError(
                f"there are {len(styles)} of --style and {masks} of --mask: "
                "give each mask a style, or blend with --weights"
            )
        return None
    try:
        shares = [float(part) for part in weights.split(",")]
    except ValueError:
        shares = []
    if len(shares) != len(styles) or min(shares) < 0 or not 0 < sum(shares) < math.inf:
        raise MogaoError(
            f"--weights takes one number for each --style (here {len(styles)}), such as 3,1, "
            f"none below 0 and not all 0; not {weights!r}"
        )
    return shares


def _check_style(style: str) -> None:
    from mogao.media.formats import PICTURE_SUFFIXES
    from mogao.media.pictures import open_picture

    if Path(style).suffix.lower() in PICTURE_SUFFIXES:
        open_picture(style)
    elif style not in BUILT_IN:
        check_style_path(style)
