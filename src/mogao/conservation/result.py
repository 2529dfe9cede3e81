"""A recolouring that is ready to be seen or saved."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mogao.color.cube import write_cube
from mogao.color.lut import look_up
from mogao.color.spaces import delta_e
from mogao.conservation.grain import RADIUS, look_up_paint
from mogao.conservation.hypotheses import Hypothesis, check_compared, check_same_scan, read_hypothesis
from mogao.conservation.mapping import RegionTable
from mogao.conservation.pins import PinResult
from mogao.conservation.proxy import Proxy
from mogao.conservation.regions import SPACE_NOTE, make_record
from mogao.conservation.report import report_html
from mogao.errors import MogaoError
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
    remarks: Mapping[str, str] = field(default_factory=dict)

    @property
    def pins(self) -> list[PinResult]:
        """What became of each pin at full strength, region by region."""
        return [pin for one in self.tables for pin in one.fit.pins]

    def preview(self) -> np.ndarray:
        """uint8 [h, w, 3|4] in sRGB, at most 1280 pixels a side. The full picture is not read again."""
        return self.proxy.for_screen(self._reduced())

    def strips(self, progress: Progress | None = None) -> vips.Strips:
        """Like the picture's own strips, but recoloured."""
        picture = self.proxy.picture
        masks = MaskStack(self.proxy.masks, picture.size)
        margin = RADIUS if any(one.fit.moves_patches for one in self.tables) else 0
        for number, (top, pixels, lost, rows) in enumerate(_with_margins(self._strips_and_losses(), margin)):
            yield top, self._apply(pixels, masks[number], lost, rows)
            if progress:
                progress((top + len(pixels[rows])) / picture.height)

    def record(self, pyramid: bool = False) -> dict[str, Any]:
        regions = [one.region for one in self.tables]
        return make_record(self.proxy.picture, regions, self.controls, pyramid, self.proxy.losses, self.remarks)

    def save(self, path: PathLike, pyramid: bool = False, progress: Progress | None = None) -> None:
        """Stream the picture to a file, with its depth, profile and record. Floats are stored in 16 bits."""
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
        for name, one, weight in zip(paths, self.tables, self.proxy.weights, strict=True):
            limit = self._lut_limit(one, weight)
            with checksum.sealed(name) as temporary:
                write_cube(temporary, one.table, notes | ({"Limit": f"this table {limit}"} if limit else {}))
            if limit:
                warnings.warn(f"{name.name} {limit}", stacklevel=2)
        return paths

    def report(self, compare: "Compared" = ()) -> str:
        """One HTML page: before and after, how far each colour moved, where evidence is lacking, pins and sources.

        `compare` holds other hypotheses for the same scan, to show beside this one: results, or files saved from them.
        """
        check_compared(others := _listed(compare))
        hypotheses = [self._hypothesis(other, number) for number, other in enumerate(others, 2)]
        limits = [self._lut_limit(*pair) for pair in zip(self.tables, self.proxy.weights, strict=True)]
        return report_html(self.proxy, self.tables, self._reduced(), self.record(), hypotheses, limits)

    def save_report(self, path: PathLike, compare: "Compared" = ()) -> None:
        self._protect([report_path(path)])
        page = self.report(compare)
        with checksum.sealed(path) as temporary:
            temporary.write_text(page, encoding="utf-8", errors="replace")

    def _hypothesis(self, other: "Recoloring | PathLike", number: int) -> Hypothesis:
        if isinstance(other, str | os.PathLike):
            return read_hypothesis(other, self.proxy.picture)
        if not isinstance(other, Recoloring):
            raise MogaoError(f"a hypothesis to compare is a recolorer's result or a path, not {type(other).__name__}")
        name, record = f"Hypothesis {number}", other.record()
        check_same_scan(name, record, self.proxy.picture)
        return Hypothesis(name, other.preview(), record)

    def _lut_limit(self, one: RegionTable, weight: ArrayLike) -> str | None:
        """Why a region's table does not give its pixels, with the difference in the reduced picture."""
        if not (one.fit.moves_patches and self.controls.strength):
            return None
        proxy = self.proxy
        shown = np.broadcast_to(np.asarray(weight) * (1 - proxy.lost) > 0, proxy.pixels.shape[:2])
        both = look_up(one.table, proxy.pixels), look_up_paint(one.table, proxy.pixels, shown, proxy.lost)
        errors = delta_e(*(proxy.gamut.to_lab(pixels[shown, :3]) for pixels in both))
        return (
            "cannot hold this result, in which a pinned patch is kept clear of noise by its neighbouring pixels: "
            f"it differs by ΔE {errors.mean():.1f} on average, and is fit for use only under its mask"
        )

    def _protect(self, outputs: Iterable[PathLike]) -> None:
        pictures = self.proxy.picture, self.proxy.losses and self.proxy.losses.picture
        inputs = [file for one in self.tables for file in one.region.files]
        protect_inputs([*inputs, *(one.path for one in pictures if isinstance(one, PictureFile))], outputs)

    def _reduced(self) -> np.ndarray:
        return self._apply(self.proxy.pixels, self.proxy.weights, self.proxy.lost, slice(0, self.proxy.size[1]))

    def _strips_and_losses(self) -> Iterator[tuple[int, np.ndarray, ArrayLike]]:
        picture, losses = self.proxy.picture, self.proxy.losses
        stack = losses and MaskStack([losses], picture.size)
        for number, (top, pixels) in enumerate(picture.strips()):
            yield top, pixels, np.asarray(stack[number][0]) if stack else 0.0

    def _apply(self, pixels: np.ndarray, weights: Sequence[ArrayLike], lost: ArrayLike, rows: slice) -> np.ndarray:
        """Recolour the `rows` of `pixels`, which are those that `weights` cover. The others are only looked at."""
        original = pixels[rows]

        def render(layer: tuple[RegionTable, ArrayLike]) -> np.ndarray:
            one, weight = layer
            if not one.fit.moves_patches:
                return look_up(one.table, original)
            where = np.zeros(pixels.shape[:2], bool)
            where[rows] = np.asarray(weight) > 0
            return look_up_paint(one.table, pixels, where, lost)[rows]

        # The tables hold the strength, but even an identity would round the pixels.
        layers, strength = list(zip(self.tables, weights, strict=True)), float(self.controls.strength > 0)
        out = composite(original, layers, weights, render, strength)
        if not np.any(lost):
            return out
        return composite(out, [original], [np.broadcast_to(lost, pixels.shape[:2])[rows]], np.asarray)


Compared = Recoloring | PathLike | Sequence[Recoloring | PathLike]


def _listed(compare: Compared) -> Sequence[Recoloring | PathLike]:
    return [compare] if isinstance(compare, str) or not isinstance(compare, Sequence) else compare


def _with_margins(
    strips: Iterable[tuple[int, np.ndarray, ArrayLike]], margin: int
) -> Iterator[tuple[int, np.ndarray, ArrayLike, slice]]:
    """Each strip and its losses with `margin` rows of the strips above and below, and the rows that are its own."""
    if not margin:
        yield from ((top, pixels, lost, slice(0, len(pixels))) for top, pixels, lost in strips)
        return
    whole = (
        (top, pixels, np.broadcast_to(np.asarray(lost, np.float32), pixels.shape[:2])) for top, pixels, lost in strips
    )
    above: list[tuple[np.ndarray, ...]] = []
    for strip, following in pairwise(chain(whole, [None])):
        assert strip
        top, own = strip[0], strip[1:]
        below = [tuple(one[:margin] for one in following[1:])] if following else []
        pixels, lost = map(np.concatenate, zip(*above, own, *below, strict=True))
        start = len(above[0][0]) if above else 0
        yield top, pixels, lost, slice(start, start + len(own[0]))
        above = [tuple(one[-margin:].copy() for one in own)]


def lut_paths(path: PathLike, regions: int) -> list[Path]:
    path = check_suffix(path, "LUT", ".cube")
    return [path] if regions == 1 else [path.with_stem(f"{path.stem}-{number + 1}") for number in range(regions)]
