"""`mogao recolor`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mogao.cli import options
from mogao.cli.console import progress, say
from mogao.cli.options import DEFAULTS
from mogao.errors import MogaoError
from mogao.settings import Controls
from mogao.storage import protect_inputs

if TYPE_CHECKING:
    from mogao.conservation.regions import Region


def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", readable=False, help="Faded pictures, or folders of them.")
    ],
    output: options.Output,
    references: Annotated[
        list[Path] | None,
        typer.Option(
            "--reference",
            "-r",
            metavar="PICTURE",
            help="A picture that shows the pigments as they were, or a folder of them. "
            "Repeat it to use several, or to give each mask its own.",
        ),
    ] = None,
    pins: Annotated[
        list[str] | None,
        typer.Option(
            "--pin", metavar="NOW=WAS", help="Two sRGB colours, as in 5a4034=b8452a. Put 2: in front for mask 2 alone."
        ),
    ] = None,
    masks: Annotated[
        list[Path] | None,
        typer.Option("--mask", metavar="PICTURE", help="Recolour only where this picture is white. May be repeated."),
    ] = None,
    luts: Annotated[
        list[Path] | None,
        typer.Option("--lut", metavar="FILE.cube", help="Apply a saved mapping, or one for each mask."),
    ] = None,
    save_lut: Annotated[
        Path | None, typer.Option(metavar="FILE.cube", help="Save the mapping; with several masks, one file for each.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report.")] = None,
    strength: options.Strength = DEFAULTS.strength,
    hue: options.Hue = DEFAULTS.hue,
    saturation: options.Saturation = DEFAULTS.saturation,
    value: options.Value = DEFAULTS.value,
    pyramid: options.Pyramid = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="In an output folder, replace files that Mogao did not recolour.")
    ] = False,
) -> None:
    """Preview a faded mural's colours, without moving a line."""
    controls = Controls(strength=strength, hue=hue, saturation=saturation, value=value).model_dump()
    if not (references or pins or luts):
        raise MogaoError("there is nothing to recolour from: give --reference, --pin or --lut")

    from mogao.conservation.recolorer import Recolorer
    from mogao.conservation.result import lut_paths
    from mogao.media import provenance
    from mogao.media.formats import PICTURE_SUFFIXES, output_format
    from mogao.media.pictures import open_picture
    from mogao.media.reports import report_path
    from mogao.pipelines.plan import Task, is_folder_run, plan

    many = is_folder_run(inputs, output)
    tasks = plan(inputs, output, pyramid) if many else [Task(inputs[0], Path(output))]
    tasks = [task for task in tasks if task.source in inputs or task.source.suffix.lower() in PICTURE_SUFFIXES]
    if len(tasks) > 1 and (save_lut or report):
        raise MogaoError("--save-lut and --report take one input; fit one scan, then give the others its --lut")
    masks, luts = masks or [], luts or []
    groups = [_pictures(reference) for reference in references or []]
    regions = _regions(groups, pins or [], masks, luts)
    extras = (lut_paths(save_lut, len(regions)) if save_lut else []) + ([report_path(report)] if report else [])
    used = [*(task.source for task in tasks), *(path for group in groups for path in group), *masks, *luts]
    protect_inputs(used, [*(task.output for task in tasks), *extras])

    def recolor_one(task: Task) -> None:
        picture = open_picture(task.source)
        output_format(task.output, picture.size, pyramid)
        in_the_way = many and not overwrite and task.output.exists()
        if in_the_way and (provenance.read_record(task.output) or {}).get("source_type") != provenance.RECOLORED:
            raise MogaoError(f"{task.output} exists and Mogao did not recolour it; move it, or ask to --overwrite")
        with progress(task.source.name) as advance:
            recoloring = Recolorer(picture, regions=regions)(**controls)
            recoloring.save(task.output, pyramid, advance)
        if save_lut:
            recoloring.save_luts(save_lut)
        if report:
            recoloring.save_report(report)

    if not many:
        recolor_one(tasks[0])
        return
    failed = 0
    for task in tasks:
        try:
            recolor_one(task)
        except MogaoError as error:
            say(f"error: {error}" if str(task.source) in str(error) else f"error: {task.source}: {error}")
            failed += 1
    say(f"{len(tasks) - failed} recoloured, {failed} failed, in {output}")
    if failed:
        raise typer.Exit(1)


def _pictures(path: Path) -> list[Path]:
    from mogao.media.folders import find_pictures

    if not (found := find_pictures(path) if path.is_dir() else [path]):
        raise MogaoError(f"there are no pictures in {path}")
    return found


def _regions(
    references: Sequence[list[Path]], pins: Sequence[str], masks: Sequence[Path], luts: Sequence[Path]
) -> list["Region"]:
    """One region for each mask. As with styles, one reference serves them all, or each has its own."""
    from mogao.conservation.pins import parse_pins
    from mogao.conservation.regions import Region
    from mogao.media.pictures import open_picture

    count = max(len(masks), 1)
    if luts and (references or pins):
        raise MogaoError("--lut applies a saved mapping, so it takes no --reference or --pin")
    if count == 1:
        references = [[path for group in references for path in group]]
    for name, given in ("--reference", references), ("--lut", luts):
        if len(given) not in (0, 1, count):
            raise MogaoError(f"there are {len(given)} of {name} and {len(masks)} of --mask: give one, or one for each")
    pinned: list[list[str]] = [[] for _ in range(count)]
    for pin in pins:
        numbered = re.fullmatch(r"\s*(\d{1,4}):(.*)", pin)
        if numbered and not 1 <= int(numbered[1]) <= len(masks):
            raise MogaoError(f"the pin {pin} is for mask {numbered[1]}, but there are {len(masks)} of --mask")
        for own in [pinned[int(numbered[1]) - 1]] if numbered else pinned:
            own.append(numbered[2] if numbered else pin)
    opened = [[open_picture(path) for path in group] for group in references] or [[]]
    return [
        Region(
            tuple(opened[i % len(opened)]),
            parse_pins(pinned[i]),
            masks[i] if masks else None,
            luts[i % len(luts)] if luts else None,
        )
        for i in range(count)
    ]
