"""Options that several commands share. The controls' help and defaults come from the settings type."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mogao.errors import MogaoError
from mogao.settings import Settings

DEFAULTS = Settings()


def _control(name: str, metavar: str = "0..1") -> Any:
    return typer.Option(f"--{name}", metavar=metavar, help=Settings.model_fields[name].description)


def _named(output: str) -> str:
    if not output:
        raise MogaoError("-o needs the name of a file or a folder")
    return output


Output = Annotated[
    str, typer.Option("--output", "-o", metavar="OUT", callback=_named, help="A file to write, or a folder.")
]
Strength = Annotated[float, _control("strength")]
Color = Annotated[float, _control("color")]
Hue = Annotated[float, _control("hue")]
Saturation = Annotated[float, _control("saturation")]
Value = Annotated[float, _control("value")]
Brush = Annotated[float, _control("brush", "TIMES")]
Size = Annotated[int | None, _control("size", "PIXELS")]
Model = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A weights file or a training run, in place of the shipped weights.")
]
Device = Annotated[str, typer.Option(metavar="NAME", help="Where to run the network: cpu, cuda, cuda:1 or mps.")]
Pyramid = Annotated[bool, typer.Option("--pyramid", help="Write a tiled, pyramidal TIFF, as IIIF servers want.")]
Networks = Annotated[Path | None, typer.Option(metavar="DIR", help="Pretrained networks, in place of the model hub.")]
