"""Options that several commands share. The controls come from the fields of a settings type."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, cast, get_args, get_origin

import typer
from pydantic import BeforeValidator
from pydantic.fields import FieldInfo

from mogao.errors import MogaoError


def _named(output: str) -> str:
    if not output:
        raise MogaoError("-o needs the name of a file or a folder")
    return output


OutputName = Annotated[
    str, typer.Option("--output", "-o", metavar="OUT", callback=_named, help="A file to write, or a folder.")
]
Model = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A weights file, a training run, or a name from mogao models.")
]
Device = Annotated[str, typer.Option(metavar="NAME", help="Where to run the network: cpu, cuda or cuda:1.")]
Pyramid = Annotated[bool, typer.Option("--pyramid", help="Write a tiled, pyramidal TIFF, as IIIF servers want.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="In an output folder, start afresh and replace the files in the way.")
]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report.")]
Author = Annotated[str | None, typer.Option(metavar="NAME", help="Who made this hypothesis, for the record.")]
Note = Annotated[str | None, typer.Option(metavar="TEXT", help="What it rests on, for the record.")]
Networks = Annotated[Path | None, typer.Option(metavar="DIR", help="Pretrained networks, in place of the model hub.")]


def with_controls(command: Callable[..., None]) -> Callable[..., None]:
    """Put an option for each field of the `settings` parameter's type in that parameter's place."""
    parameters = inspect.signature(command).parameters
    settings_type = parameters["settings"].annotation
    fields = settings_type.model_fields

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in fields if (value := arguments.pop(name)) is not None}
        command(settings=settings_type(**given), **arguments)

    # The two that act on the whole effect come before its parts.
    controls = [_option(name, fields[name]) for name in sorted(fields, key=lambda x: x not in ("strength", "color"))]
    spliced = [new for name, old in parameters.items() for new in (controls if name == "settings" else [old])]
    run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in spliced])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in spliced}
    return run


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    """A number or a switch is parsed as one. Anything else is passed on as text, for the field to validate."""
    kinds = get_args(field.annotation) if get_origin(field.annotation) in (Union, UnionType) else [field.annotation]
    kinds = [get_args(one)[0] if get_origin(one) is Annotated else one for one in kinds if one is not NoneType]
    kind: Any = kinds[0] if kinds in ([bool], [int], [float]) else str
    default = field.default if isinstance(field.default, int | float | str) else None
    flag = name.replace("_", "-")
    limits = {key: getattr(x, key) for x in field.metadata for key in ("ge", "le") if hasattr(x, key)}
    metavar = "{ge}..{le}".format(**limits) if len(limits) == 2 else {int: "N", float: "NUMBER", str: "TEXT"}.get(kind)
    if isinstance(field.json_schema_extra, dict):
        metavar = cast(str, field.json_schema_extra.get("metavar", metavar))
    names = f"--{flag}/--no-{flag}" if kind is bool and default is not False else f"--{flag}"
    parse = next((x.func for x in field.metadata if isinstance(x, BeforeValidator)), None)
    option = typer.Option(names, metavar=metavar, help=field.description, callback=parse and _usage_checked(parse))
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _usage_checked(parse: Callable[..., Any]) -> Callable[[Any], Any]:
    """Text that cannot be parsed is wrong usage, as it is for a number."""

    def check(text: Any) -> Any:
        try:
            if text is not None:
                parse(text)
        except ValueError as error:
            raise typer.BadParameter(f"it {error}, not {text!r}") from None
        return text

    return check
