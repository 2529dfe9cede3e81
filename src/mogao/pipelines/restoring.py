"""Filling the losses of files and folders."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mogao.conservation.restoration.restorer import Restorer
from mogao.conservation.restoration.result import Restoration, check_mask_replaceable, mask_path
from mogao.errors import MogaoError
from mogao.media.formats import output_format
from mogao.media.pictures import Picture, open_picture
from mogao.media.reports import report_path
from mogao.pipelines.batch import FileJob
from mogao.storage import PathLike, Progress


class RestoreFiles(FileJob):
    """For the folder runner. `networks` are the keywords of a `Restorer`, and `choices` are those of its call.

    `save_mask` and `report` name further files to write for a single scan.
    """

    verb = "fill"

    def __init__(
        self,
        mask: PathLike | None,
        references: Sequence[PathLike],
        networks: dict[str, Any],
        choices: dict[str, Any],
        save_mask: PathLike | None = None,
        report: PathLike | None = None,
        pyramid: bool = False,
        overwrite: bool = False,
    ) -> None:
        self._mask, self._references, self._networks, self._choices = mask, references, networks, choices
        self._save_mask, self._report, self.pyramid, self._overwrite = save_mask, report, pyramid, overwrite
        self.inputs = [*references, *([mask] if mask else [])]
        self.extras = ([mask_path(save_mask)] if save_mask else []) + ([report_path(report)] if report else [])

    @cached_property
    def regions(self) -> tuple[Picture, ...]:
        return tuple(map(open_picture, self._references))

    def open(self, source: PathLike, output: PathLike) -> Restoration:
        picture = open_picture(source)
        output_format(output, picture.size, self.pyramid)
        if self._save_mask and os.path.realpath(self._save_mask) == os.path.realpath(output):
            raise MogaoError(f"the picture and its mask cannot both be written to {output}")
        if self._save_mask and not self._overwrite:
            check_mask_replaceable(self._save_mask)
        return Restorer(picture, self.regions, **self._networks)(self._mask, **self._choices)

    def record(self, picture: Restoration) -> dict[str, Any]:
        return picture.record(self.pyramid)

    def save(self, picture: Restoration, output: PathLike, progress: Progress | None = None) -> None:
        picture.save(output, self.pyramid, progress)
        if self._save_mask:
            picture.save_mask(self._save_mask, self._overwrite)
        if self._report:
            picture.save_report(self._report)
