"""The work of the Restore tab: proposing a mask of the losses, and filling them."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from mogao.conservation.restoration.options import SENSITIVITY, Fill
from mogao.conservation.restoration.restorer import Restorer
from mogao.conservation.restoration.result import Restoration
from mogao.errors import MogaoError
from mogao.media import vips
from mogao.media.arrays import as_picture
from mogao.settings import Share
from mogao.storage import Progress
from mogao.studio import notes
from mogao.studio.commands import Argument, Output, control_options
from mogao.studio.full_size import full_size
from mogao.studio.masks import drawn_mask, flatten_mask
from mogao.studio.uploads import Upload, preview_size

_EXTRAS = {"html": ("--report", "restored.html"), "losses": ("--save-mask", "losses.png")}
_opening = Lock()  # Requests that come together share one restorer, and so one search for damage.


class RestoreSettings(BaseModel):
    """The options of `mogao restore`, and `find`, for which the command line has the absence of a mask."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    find: bool = Field(default=True, description="Start from the cracks, flakes and scratches that Mogao finds.")
    sensitivity: Share = Field(default=SENSITIVITY, description="How readily damage is marked.")
    fill: Fill = Field(default="paint", description="Paint that continues the wall, or a fill that shows as one.")
    author: str | None = Field(default=None, description="Who made this hypothesis, for the record.")
    note: str | None = Field(default=None, description="What it rests on, for the record.")


@dataclass(frozen=True)
class Restore:
    """With no `mask`, the losses are those that Mogao finds."""

    photo: Upload
    mask: Upload | None
    references: tuple[Upload, ...]
    settings: RestoreSettings
    facts: ClassVar[dict[str, Any]] = {}

    @classmethod
    def of(
        cls,
        photo: Upload,
        loaded: Upload | None,
        strokes: Upload | None,
        references: tuple[Upload, ...],
        settings: RestoreSettings,
    ) -> "Restore":
        """`strokes` correct the loaded mask, or else the proposed one."""
        if settings.find and strokes and not loaded:
            loaded = proposed_mask(photo, settings.sensitivity)
        if mask := flatten_mask(photo, loaded, strokes, False):
            settings = settings.model_copy(update={"find": True, "sensitivity": SENSITIVITY})  # The mask holds them.
        elif not settings.find:
            raise MogaoError("there is nothing to fill: mark the losses, or let Mogao find them")
        return cls(photo, mask, references, settings)

    @property
    def size(self) -> vips.Size:
        return self.photo.picture.size

    def preview(self) -> np.ndarray:
        """Reduced as the original is, so that the two differ only where there was a loss."""
        _fill(_restoration(self))
        return as_picture(full_size(self)).reduced(*preview_size(self.size))

    def strips(self) -> tuple[vips.Strips, bytes | None]:
        return _restoration(self).strips(), _restorer(self.photo, self.references).scan.picture.profile

    def save(self, path: Path, progress: Progress) -> None:
        if path.suffix == ".html":
            _restoration(self).save_report(path)
        else:
            _restoration(self).save(path, progress=progress)

    def save_losses(self, path: Path, progress: Progress) -> None:
        _restoration(self).save_mask(path)

    def file_name(self, ending: str) -> str:
        return f"{self.photo.stem}-{_EXTRAS[ending][1] if ending in _EXTRAS else f'restored.{ending}'}"

    def arguments(self, ending: str) -> list[Argument]:
        options: list[Argument] = ["--mask", self.mask] if self.mask else []
        for reference in self.references:
            options += ["--reference", reference]
        if ending in _EXTRAS:
            options += [_EXTRAS[ending][0], Output(self.file_name(ending))]
        output = Output(self.file_name("tif" if ending in _EXTRAS else ending))
        return ["restore", self.photo, *control_options(self.settings), *options, "-o", output]


@lru_cache(maxsize=4)
def proposed_mask(photo: Upload, sensitivity: float) -> Upload:
    return drawn_mask(photo, Image.fromarray(_restorer(photo, ()).find(sensitivity)).convert("L"))


def _restorer(photo: Upload, references: tuple[Upload, ...]) -> Restorer:
    with _opening:
        return _kept_restorer(photo, references)


@lru_cache(maxsize=4)
def _kept_restorer(photo: Upload, references: tuple[Upload, ...]) -> Restorer:
    return Restorer(photo.picture, [one.picture for one in references])


@lru_cache(maxsize=4)
def _restoration(work: Restore) -> Restoration:
    mask = work.mask.picture if work.mask else None
    return _restorer(work.photo, work.references)(mask, **work.settings.model_dump(exclude={"find"}))


@notes.cached
def _fill(restoration: Restoration) -> None:
    """A restoration warns only as it is first filled. The loupe need not wait for this, as it would in `full_size`."""
    restoration.strips()
