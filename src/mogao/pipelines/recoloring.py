"""Recolouring files and folders."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mogao.conservation.hypotheses import check_compared, open_hypothesis
from mogao.conservation.recolorer import Recolorer
from mogao.conservation.regions import LoadedRegion, Region, load_regions, make_record
from mogao.conservation.remarks import remarks
from mogao.conservation.result import lut_paths
from mogao.media.formats import output_format
from mogao.media.masks import Mask, open_mask
from mogao.media.pictures import Picture, open_picture
from mogao.media.reports import report_path
from mogao.pipelines.batch import FileJob
from mogao.settings import Controls
from mogao.storage import PathLike, Progress


class RecolorFiles(FileJob):
    """Regions and controls for the folder runner. `lut` and `report` name further files to write for a single scan.

    `compare` names earlier outputs for the report to show.
    """

    verb = "recolour"

    def __init__(
        self,
        regions: Sequence[Region],
        controls: Controls,
        pyramid: bool = False,
        lut: PathLike | None = None,
        report: PathLike | None = None,
        *,
        losses: PathLike | None = None,
        author: str | None = None,
        note: str | None = None,
        compare: Sequence[PathLike] = (),
    ) -> None:
        self._given, self._controls, self._lut, self._report, self.pyramid = regions, controls, lut, report, pyramid
        check_compared(compare)
        self._losses_path, self._remarks, self._compare = losses, remarks(author, note), compare
        self.inputs = [*(file for region in regions for file in region.files), *compare, *([losses] if losses else [])]
        self.extras = (lut_paths(lut, len(regions)) if lut else []) + ([report_path(report)] if report else [])

    @cached_property
    def regions(self) -> list[LoadedRegion]:
        _ = self._losses
        return load_regions(self._given)

    @cached_property
    def _losses(self) -> Mask | None:
        return open_mask(self._losses_path) if self._losses_path else None

    def open(self, source: PathLike, output: PathLike) -> Picture:
        picture = open_picture(source)
        output_format(output, picture.size, self.pyramid)
        for path in self._compare:
            open_hypothesis(path, picture)
        return picture

    def record(self, picture: Picture) -> dict[str, Any]:
        record = make_record(picture, self.regions, self._controls, self.pyramid, self._losses, self._remarks)
        # No stored record has this fact, so a report that shows other files is never taken to be up to date.
        return record | {"compared": True} if self._compare else record

    def save(self, picture: Picture, output: PathLike, progress: Progress | None = None) -> None:
        recolorer = Recolorer(picture, regions=self.regions, losses=self._losses)
        author, note = self._remarks.get("author"), self._remarks.get("note")
        recoloring = recolorer(author=author, note=note, **self._controls.model_dump())
        recoloring.save(output, self.pyramid, progress)
        if self._lut:
            recoloring.save_luts(self._lut)
        if self._report:
            recoloring.save_report(self._report, self._compare)
