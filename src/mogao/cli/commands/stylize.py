"""`mogao stylize`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from mogao.cli import options
from mogao.errors import MogaoError
from mogao.settings import Settings
from mogao.styles.catalog import DEFAULT_STYLE


@options.with_controls
def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", readable=False, help="Pictures, videos, or folders of pictures.")
    ],
    output: options.OutputName,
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
    *,
    settings: Settings,
    pyramid: options.Pyramid = False,
    overwrite: options.Overwrite = False,
    model: options.Model = None,
    device: options.Device = "cpu",
) -> None:
    """Paint pictures and video as murals."""
    from mogao.cli.batch import run_and_show
    from mogao.pipelines.files import PaintFiles
    from mogao.pipelines.job import Blend

    styles = styles or [DEFAULT_STYLE]
    places: list[Path | None] = [*masks] if masks else [None]
    shares = _shares(styles, weights, len(masks or []))
    regions = list(zip([Blend(styles, shares)] * len(places) if shares else styles, places, strict=True))
    job = PaintFiles(regions=regions, model=model, device=device, pyramid=pyramid, **dict(settings))
    run_and_show(job, inputs, output, overwrite)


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
