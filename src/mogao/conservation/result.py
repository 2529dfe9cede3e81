"""A recolouring that is ready to be seen or saved."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from mogao.color.cube import write_cube
from mogao.color.lut import look_up
from mogao.conservation.regions import SPACE_NOTE, Layer, visible_shares
from mogao.conservation.report import report_html
from mogao.conservation.sampling import Survey
from mogao.errors import MogaoError
from mogao.media import provenance, vips
from mogao.media.pictures import PictureFile
from mogao.media.writing import write_picture
from mogao.render.compositing import lay
from mogao.settings import Controls
from mogao.storage import PathLike, atomic, protect_inputs


@dataclass(frozen=True)
class Recoloring:
    """A picture and one lookup table for each of its regions. No method overwrites a file that it was made from."""

    survey: Survey
    layers: Sequence[Layer]
    controls: Controls

    def preview(self) -> np.ndarray:
        """uint8 [h, w, 3|4] in sRGB, at most 1280 pixels a side. The full picture is not read again."""
        return self.survey.for_screen(self._small())

    def strips(self, progress: Callable[[float], None] | None = None) -> vips.Strips:
        """Like the picture's own strips, but recoloured."""
        picture = self.survey.picture
        masks = (layer.region.mask for layer in self.layers)
        weights = [repeat((0, 1.0)) if mask is None else mask.strips(picture.size) for mask in masks]
        for (top, pixels), *wanted in zip(picture.strips(), *weights, strict=False):
            yield top, self._apply(pixels, [weight for _, weight in wanted])
            if progress:
                progress((top + len(pixels)) / picture.height)

    def record(self) -> dict[str, Any]:
        """What an output says of itself. No network is used, so there are no weights."""
        return provenance.record(
            provenance.RECOLORED,
            input=self.survey.picture.fingerprint,
            weights=None,
            regions=[layer.region.record(layer.pins) for layer in self.layers],
            settings=self.controls.model_dump(),
        )

    def save(self, path: PathLike, pyramid: bool = False, progress: Callable[[float], None] | None = None) -> None:
        """Stream the picture to a file, with its depth, profile and record."""
        self._protect([path])
        write_picture(path, self.strips(progress), self.survey.picture, xmp=self.record(), pyramid=pyramid)

    def save_luts(self, path: PathLike) -> list[Path]:
        """Write `wall.cube`, or `wall-1.cube`, `wall-2.cube` and so on for several regions."""
        paths = lut_paths(path, len(self.layers))
        self._protect(paths)
        notes = {"Mogao": "a computed hypothesis, for RGB in this space", SPACE_NOTE: self.survey.gamut.description}
        for one, layer in zip(paths, self.layers, strict=True):
            write_cube(one, layer.table, notes)
        return paths

    def report(self) -> str:
        """One HTML page: before and after, how far each colour moved, where evidence is lacking, and the palettes."""
        return report_html(self.survey, self.layers, self._small(), self.record())

    def save_report(self, path: PathLike) -> None:
        self._protect([report_path(path)])
        with atomic(path) as temporary:
            temporary.write_text(self.report(), encoding="utf-8", errors="replace")

    def _small(self) -> np.ndarray:
        return self._apply(self.survey.pixels, [layer.region.small_weights for layer in self.layers])

    def _protect(self, outputs: Iterable[PathLike]) -> None:
        picture = self.survey.picture
        inputs = [file for layer in self.layers for file in layer.region.files]
        protect_inputs([*inputs, picture.path] if isinstance(picture, PictureFile) else inputs, outputs)

    def _apply(self, pixels: np.ndarray, weights: Sequence[Any]) -> np.ndarray:
        if self.controls.strength == 0:
            return pixels.copy()
        changed, covered = None, 0.0
        for layer, share in zip(self.layers, visible_shares(weights), strict=True):
            if np.any(share):
                mapped, covered = look_up(layer.table, pixels), covered + share
                changed = mapped if changed is None else lay(changed, mapped, share / np.maximum(covered, 1e-9))
        return pixels.copy() if changed is None else lay(pixels, changed, covered)


def report_path(path: PathLike) -> Path:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise MogaoError(f"cannot write {path}: a report's name must end in .html")
    return Path(path)


def lut_paths(path: PathLike, regions: int) -> list[Path]:
    path = Path(path)
    if path.suffix.lower() != ".cube":
        raise MogaoError(f"cannot write {path}: a LUT's name must end in .cube")
    return [path] if regions == 1 else [path.with_stem(f"{path.stem}-{number + 1}") for number in range(regions)]
