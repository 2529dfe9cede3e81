"""`mogao export`."""

from pathlib import Path
from typing import Annotated

import typer

from mogao.cli import options
from mogao.cli.console import progress
from mogao.settings import Settings
from mogao.storage import protect_inputs
from mogao.styles.catalog import DEFAULT_STYLE


@options.with_controls
def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.onnx", help="The file to write.")],
    style: Annotated[
        str, typer.Option("--style", "-s", metavar="STYLE", help="A built-in name, a picture or a style file.")
    ] = DEFAULT_STYLE,
    *,
    settings: Settings,
    model: options.Model = None,
) -> None:
    """Write a style and its controls as an ONNX graph."""
    protect_inputs(filter(None, [style, model]), [output])

    from mogao.pipelines.export import export_onnx
    from mogao.pipelines.stylizer import Stylizer

    with progress("Exporting"):
        export_onnx(output, style, stylizer=Stylizer(model), **settings.model_dump())
