"""`mogao label`."""

from pathlib import Path
from typing import Annotated

import typer

from mogao.cli.console import print_message, progress
from mogao.cli.options import Device, Networks
from mogao.errors import MogaoError
from mogao.storage import check_suffix, protect_inputs

Teachers = Annotated[
    list[str] | None, typer.Option("--teacher", metavar="NAME", help="Only masks, classes or faces. Repeat it for two.")
]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Label only this many, the same ones each time.")]
Sheet = Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the labels of the first 12 photos.")]


def command(
    folders: Annotated[list[Path], typer.Argument(metavar="FOLDER...", help="Folders of photographs.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="LABELS", help="The labels' folder.")],
    names: Teachers = None,
    limit: Limit = None,
    sheet: Sheet = None,
    networks: Networks = None,
    device: Device = "cpu",
) -> None:
    """Label photographs with pretrained teachers, for training. The same command resumes."""
    if sheet:
        check_suffix(sheet, "sheet", ".png", ".jpg", ".jpeg")

    from mogao.kernels.devices import find_device
    from mogao.training.distributed import keep_freed_memory
    from mogao.training.targets.labelling import find_photos, label_photos
    from mogao.training.targets.labels import TEACHERS
    from mogao.training.targets.sheet import save_sheet

    if unknown := [name for name in names or [] if name not in TEACHERS]:
        raise MogaoError(f"there is no teacher called {unknown[0]}; choose from {', '.join(TEACHERS)}")
    teachers = [teacher for name, teacher in TEACHERS.items() if not names or name in names]
    if sheet and any(sheet.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise MogaoError(f"cannot write {sheet} among the photos, where it would be taken for one")
    found = find_photos(folders)
    protect_inputs(found.values(), [sheet] if sheet else [])
    photos = dict(list(found.items())[:limit])
    keep_freed_memory()
    with progress("Labelling") as advance:
        photos = label_photos(photos, teachers, output, networks, find_device(device), advance)
    if not photos:
        raise MogaoError("none of the pictures can be read")
    print_message(f"photos with labels in {output}: {len(photos)}")
    if sheet:
        save_sheet(sheet, list(photos.values())[:12], output)
