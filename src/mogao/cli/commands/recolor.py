"""`mogao recolor`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mogao.cli import options
from mogao.errors import MogaoError
from mogao.settings import Controls

if TYPE_CHECKING:
    from mogao.conservation.regions import Region


@options.with_controls
def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", readable=False, help="Faded pictures, or folders of them.")
    ],
    output: options.OutputName,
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
    losses: Annotated[
        Path | None,
        typer.Option(metavar="PICTURE", help="White marks lost paint, which is left out of the fit and not changed."),
    ] = None,
    luts: Annotated[
        list[Path] | None,
        typer.Option("--lut", metavar="FILE.cube", help="Apply a saved mapping, or one for each mask."),
    ] = None,
    save_lut: Annotated[
        Path | None, typer.Option(metavar="FILE.cube", help="Save the mapping; with several masks, one file for each.")
    ] = None,
    report: options.Report = None,
    compare: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PICTURE", help="Show an earlier output for this scan beside the new one in the report. Repeatable."
        ),
    ] = None,
    author: options.Author = None,
    note: options.Note = None,
    *,
    settings: Controls,
    pyramid: options.Pyramid = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Preview a faded mural's colours, without moving a line."""
    if not (references or pins or luts):
        raise MogaoError("there is nothing to recolour from: give --reference, --pin or --lut")
    if compare and not report:
        raise MogaoError("--compare shows its pictures in the report, so it needs --report")

    from mogao.cli.batch import run_and_show
    from mogao.pipelines.recoloring import RecolorFiles

    regions = _regions([_pictures(reference) for reference in references or []], pins or [], masks or [], luts or [])
    job = RecolorFiles(
        regions, settings, pyramid, save_lut, report, losses=losses, author=author, note=note, compare=compare or ()
    )
    run_and_show(job, inputs, output, overwrite)


def _pictures(path: Path) -> list[Path]:
    from mogao.media.folders import find_pictures

    if not (found := find_pictures(path) if path.is_dir() else [path]):
        raise MogaoError(f"there are no pictures in {path}")
    return found


def _regions(references: list[list[Path]], pins: list[str], masks: list[Path], luts: list[Path]) -> list["Region"]:
    """One region for each mask. As with styles, one reference serves them all, or each has its own."""
    from mogao.conservation.regions import Region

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
    return [
        Region(
            tuple(references[i % len(references)]) if references else None,
            pinned[i],
            masks[i] if masks else None,
            luts[i % len(luts)] if luts else None,
        )
        for i in range(count)
    ]
