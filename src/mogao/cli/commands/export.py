"""`mogao export`."""

from pathlib import Path
from typing import Annotated

import typer

from mogao.cli import options
from mogao.cli.console import progress
from mogao.cli.options import DEFAULTS
from mogao.settings import Settings
from mogao.storage import protect_inputs
from mogao.styles.catalog import DEFAULT_STYLE


def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.onnx", help="The file to write.")],
    style: Annotated[
        str, typer.Option("--style", "-s", metavar="STYLE", help="A built-in name, a picture or a style file.")
    ] = DEFAULT_STYLE,
    strength: options.Strength = DEFAULTS.strength,
    color: options.Color = DEFAULTS.color,
    hue: options.Hue = DEFAULTS.hue,
    saturation: options.Saturation = DEFAULTS.saturation,
    value: options.Value = DEFAULTS.value,
    brush: options.Brush = DEFAULTS.brush,
    size: options.Size = DEFAULTS.size,
    model: options.Model = None,
) -> None:
    """Write a style and its controls as an ONNX graph."""
    settings = Settings(
        strength=strength, color=color, hue=hue, saturation=saturation, value=value, brush=brush, size=size
    )
    protect_inputs(filter(None, [style, model]), [output])

    from mogao.pipelines.export import export_onnx
    from mogao.pipelines.stylizer import Stylizer

    with progress("Exporting"):
        export_onnx(output, style, stylizer=Stylizer(model), **settings.model_dump())
