"""The command that repeats a download, and the files that it reads."""

import shlex
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile

from pydantic import BaseModel

from mogao.studio.uploads import Upload
from mogao.styles.catalog import BUILT_IN

_SCRIPT = "command.sh"


class Output(NamedTuple):
    """A file that a command writes."""

    name: str


Argument = str | Upload | Output


class Command:
    """Different files never share a name in it, even on a disk that ignores case."""

    def __init__(self, arguments: Sequence[Argument]) -> None:
        self.inputs: dict[str, Upload] = {}
        self._owners = {_SCRIPT: ""}
        self.text = shlex.join(["mogao", *map(self._word, arguments)])

    @property
    def needs_archive(self) -> bool:
        """Whether it names a file that is not on the user's disk under that name."""
        return any(upload.is_drawn or name != upload.name for name, upload in self.inputs.items())

    def save_archive(self, path: Path) -> None:
        with ZipFile(path, "w") as archive:
            archive.writestr(_SCRIPT, f'#!/bin/sh\ncd "$(dirname "$0")" || exit\n{self.text}\n')
            for name, upload in self.inputs.items():
                archive.write(upload.path, name)

    def _word(self, argument: Argument) -> str:
        if isinstance(argument, str):
            return argument
        owner = argument.digest if isinstance(argument, Upload) else "output"
        name, path, numbers = argument.name, PurePosixPath(argument.name), count()
        while self._owners.setdefault(unicodedata.normalize("NFC", name).casefold(), owner) != owner:
            name = f"{path.stem[:60]}-{owner[:6]}{next(numbers) or ''}{path.suffix}"
        if isinstance(argument, Upload):
            self.inputs[name] = argument
        return f"./{name}" if name.startswith("-") or name in BUILT_IN else name  # Neither an option nor a style.


def control_options(settings: BaseModel) -> Iterator[str]:
    """The options for the controls that are not at their defaults."""
    for name, value in settings.model_dump(mode="json", exclude_defaults=True).items():
        option = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{option}" if value else f"--no-{option}"
        else:
            yield from (f"--{option}", ",".join(map(str, value)) if isinstance(value, list) else str(value))
