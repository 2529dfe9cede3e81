"""Recolouring files and folders."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mogao.conservation.recolorer import Recolorer
from mogao.conservation.regions import LoadedRegion, Region, load_regions, make_record
from mogao.conservation.result import lut_paths
from mogao.media.formats import output_format
from mogao.media.pictures import Picture, open_picture
from mogao.media.reports import report_path
from mogao.pipelines.batch import FileJob
from mogao.settings import Controls
from mogao.storage import PathLike, Progress


class RecolorFiles(FileJob):
    """Regions and controls for the folder runner. `lut` and `report` name further files to write for a single scan."""

    verb = "recolour"

    def __init__(
        self,
        regions: Sequence[Region],
        controls: Controls,
        pyramid: bool = False,
        lut: PathLike | None = None,
        report: PathLike | None = None,
    ) -> None:
        self._given, self._controls, self._lut, self._report, self.pyramid = regions, controls, lut, report, pyramid
        self.inputs = [file for region in regions for file in region.files]
        self.extras = (lut_paths(lut, len(regions)) if lut else []) + ([report_path(report)] if report else [])

    @cached_property
    def regions(self) -> list[LoadedRegion]:
        return load_regions(self._given)

    def open(self, source: PathLike, output: PathLike) -> Picture:
        picture = open_picture(source)
        output_format(output, picture.size, self.pyramid)
        return picture

    def record(self, picture: Picture) -> dict[str, Any]:
        return make_record(picture, self.regions, self._controls, self.pyramid)

    def save(self, picture: Picture, output: PathLike, progress: Progress | None = None) -> None:
        recoloring = Recolorer(picture, regions=self.regions)(**self._controls.model_dump())
        recoloring.save(output, self.pyramid, progress)
        if self._lut:
            recoloring.save_luts(self._lut)
        if self._report:
            recoloring.save_report(self._report)
