"""A recolouring that is ready to be seen or saved."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mogao.color.cube import write_cube
from mogao.color.lut import look_up
from mogao.conservation.mapping import RegionTable
from mogao.conservation.proxy import Proxy
from mogao.conservation.regions import SPACE_NOTE, make_record
from mogao.conservation.report import report_html
from mogao.media import checksum, provenance, vips
from mogao.media.masks import MaskStack
from mogao.media.pictures import PictureFile
from mogao.media.reports import report_path
from mogao.media.writing import write_picture
from mogao.render.compositing import composite
from mogao.settings import Controls
from mogao.storage import PathLike, Progress, check_suffix, protect_inputs


@dataclass(frozen=True)
class Recoloring:
    """A picture and one lookup table for each of its regions. No method overwrites a file that it was made from."""

    proxy: Proxy
    tables: Sequence[RegionTable]
    controls: Controls

    def preview(self) -> np.ndarray:
        """uint8 [h, w, 3|4] in sRGB, at most 1280 pixels a side. The full picture is not read again."""
        return self.proxy.for_screen(self._apply(self.proxy.pixels, self.proxy.weights))

    def strips(self, progress: Progress | None = None) -> vips.Strips:
        """Like the picture's own strips, but recoloured."""
        picture = self.proxy.picture
        masks = MaskStack(self.proxy.masks, picture.size)
        for number, (top, pixels) in enumerate(picture.strips()):
            yield top, self._apply(pixels, masks[number])
            if progress:
                progress((top + len(pixels)) / picture.height)

    def record(self, pyramid: bool = False) -> dict[str, Any]:
        return make_record(self.proxy.picture, [one.region for one in self.tables], self.controls, pyramid)

    def save(self, path: PathLike, pyramid: bool = False, progress: Progress | None = None) -> None:
        """Stream the picture to a file, with its depth, profile and record."""
        self._protect([path])
        write_picture(path, self.strips(progress), self.proxy.picture, xmp=self.record(pyramid), pyramid=pyramid)

    def save_luts(self, path: PathLike) -> list[Path]:
        """Write `wall.cube`, or `wall-1.cube`, `wall-2.cube` and so on for several regions."""
        paths = lut_paths(path, len(self.tables))
        self._protect(paths)
        notes = {
            "Mogao": "a computed hypothesis, for RGB in this space",
            SPACE_NOTE: self.proxy.gamut.description,
            "Record": json.dumps(provenance.abridged(self.record())),
            "Checksum": checksum.BLANK,
        }
        for name, one in zip(paths, self.tables, strict=True):
            with checksum.sealed(name) as temporary:
                write_cube(temporary, one.table, notes)
        return paths

    def report(self) -> str:
        """One HTML page: before and after, how far each colour moved, where evidence is lacking, and the palettes."""
        return report_html(self.proxy, self.tables, self._apply(self.proxy.pixels, self.proxy.weights), self.record())

    def save_report(self, path: PathLike) -> None:
        self._protect([report_path(path)])
        with checksum.sealed(path) as temporary:
            temporary.write_text(self.report(), encoding="utf-8", errors="replace")

    def _protect(self, outputs: Iterable[PathLike]) -> None:
        picture = self.proxy.picture
        inputs = [file for one in self.tables for file in one.region.files]
        protect_inputs([*inputs, picture.path] if isinstance(picture, PictureFile) else inputs, outputs)

    def _apply(self, pixels: np.ndarray, weights: Sequence[ArrayLike]) -> np.ndarray:
        # The tables hold the strength, but even an identity would round the pixels.
        tables, strength = [one.table for one in self.tables], float(self.controls.strength > 0)
        return composite(pixels, tables, weights, partial(look_up, pixels=pixels), strength)


def lut_paths(path: PathLike, regions: int) -> list[Path]:
    path = check_suffix(path, "LUT", ".cube")
    return [path] if regions == 1 else [path.with_stem(f"{path.stem}-{number + 1}") for number in range(regions)]
