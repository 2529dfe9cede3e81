"""Painting and recolouring, as a page asks for them. Each gives a quick preview, the real thing, and its command."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar

import numpy as np

from mogao.conservation.recolorer import Recolorer
from mogao.conservation.result import Recoloring
from mogao.media import vips
from mogao.media.masks import open_mask
from mogao.pipelines.canvas import Canvas
from mogao.pipelines.drawing import draw
from mogao.pipelines.job import PaintJob
from mogao.pipelines.regions import Drawn, draw_regions
from mogao.pipelines.scale import drawn_size, painted_size
from mogao.pipelines.strips import paint_rows
from mogao.pipelines.stylizer import Stylizer
from mogao.pipelines.subject.finding import find_subject
from mogao.render.ground import Subject
from mogao.render.layers import RenderLayers
from mogao.settings import Controls, Settings
from mogao.storage import Progress
from mogao.studio import notes
from mogao.studio.commands import Argument, Output, control_options
from mogao.studio.uploads import KEPT, Upload, preview_size
from mogao.styles.catalog import BUILT_IN
from mogao.styles.encoded import Style

_THUMBNAIL_SIDE = 256
_turn = Lock()  # One pass of the network at a time bounds the memory.


@dataclass(frozen=True)
class Stylize:
    """`options` are those of the command line that chose the stylizer."""

    stylizer: Stylizer
    options: tuple[str, ...]
    photo: Upload
    mask: Upload | None
    style: Upload | str
    settings: Settings

    @property
    def size(self) -> vips.Size:
        return painted_size(self.photo.picture.size, self.settings)

    @property
    def facts(self) -> dict[str, Any]:
        """What the page shows beside the preview. `own` has the values that the style gives to unset controls."""
        return {"dpi": self.settings.resolution, "own": {"wear": encoded_style(self.stylizer, self.style).surface.wear}}

    def preview(self) -> np.ndarray:
        """uint8 [h, w, 3|4] in sRGB. The network runs again only for a new style, brush, line or size."""
        size, settings = preview_size(self.size), self.settings
        working = drawn_size(self.photo.picture.size, settings)
        outline = self.mask if settings.ground or settings.halo else None  # Otherwise a mask changes no layer.
        drawn = _drawn(self.stylizer, self.photo, self.style, outline, working, settings.for_layers())
        weights = [_weights(self.mask, self.photo, size) if self.mask else 1.0]
        canvas = Canvas(drawn.layers[0], settings, size)
        return paint_rows(_reduced(self.photo, size), [canvas], weights, range(size[1]), drawn.surrounds)

    def thumbnail(self) -> np.ndarray:
        with _turn:
            return self.stylizer(self.photo.small, encoded_style(self.stylizer, self.style), size=_THUMBNAIL_SIDE)

    def strips(self) -> tuple[vips.Strips, bytes | None]:
        """The result at full size, and the profile of its colours."""
        return self._job().strips(self.photo.picture), self.photo.picture.profile

    def save(self, path: Path, progress: Progress) -> None:
        self._job().save(self.photo.picture, path, progress)

    def file_name(self, ending: str) -> str:
        return f"{self.photo.stem}-{self.style if isinstance(self.style, str) else self.style.stem}.{ending}"

    def arguments(self, ending: str) -> list[Argument]:
        return _arguments("stylize", self, ["--style", self.style, *self.options], ending)

    def _job(self) -> PaintJob:
        style, mask = encoded_style(self.stylizer, self.style), self.mask.picture if self.mask else None
        return PaintJob(style, mask, stylizer=self.stylizer, turn=_turn, **self.settings.model_dump())


@dataclass(frozen=True)
class Recolor:
    photo: Upload
    mask: Upload | None
    references: tuple[Upload, ...]
    pins: tuple[str, ...]
    settings: Controls
    facts: ClassVar[dict[str, Any]] = {}

    @property
    def size(self) -> vips.Size:
        return self.photo.picture.size

    def preview(self) -> np.ndarray:
        return self._recoloring().preview()

    def strips(self) -> tuple[vips.Strips, bytes | None]:
        recoloring = self._recoloring()
        return recoloring.strips(), recoloring.proxy.picture.profile

    def save(self, path: Path, progress: Progress) -> None:
        if path.suffix == ".html":
            self._recoloring().save_report(path)
        elif path.suffix == ".cube":
            self._recoloring().save_luts(path)
        else:
            self._recoloring().save(path, progress=progress)

    def file_name(self, ending: str) -> str:
        return f"{self.photo.stem}-recolored.{ending}"

    def arguments(self, ending: str) -> list[Argument]:
        options: list[Argument] = []
        for option, values in ("--reference", self.references), ("--pin", self.pins):
            for value in values:
                options += [option, value]
        if extra := {"html": "--report", "cube": "--save-lut"}.get(ending):
            options += [extra, Output(self.file_name(ending))]
        return _arguments("recolor", self, options, "tif" if extra else ending)

    def _recoloring(self) -> Recoloring:
        recolorer = _recolorer(self.photo, self.references, self.mask)
        _fit_pins(recolorer, self.pins)
        return recolorer(self.pins, **self.settings.model_dump())


_reduced = lru_cache(maxsize=4)(Upload.reduced)


@lru_cache(maxsize=len(BUILT_IN) + KEPT)
def encoded_style(stylizer: Stylizer, style: Upload | str) -> Style:
    if isinstance(style, str):
        return stylizer.style(style)
    with style.named():
        return stylizer.style(style.path)


@lru_cache(maxsize=4)
def _layers(
    stylizer: Stylizer, photo: Upload, style: Upload | str, working: vips.Size, settings: Settings
) -> RenderLayers:
    pixels = _reduced(photo, working)
    with _turn:
        return draw(pixels, encoded_style(stylizer, style), settings)


@lru_cache(maxsize=4)
def _subject(photo: Upload, mask: Upload | None, working: vips.Size) -> Subject | None:
    pixels, weights = _reduced(photo, working), _weights(mask, photo, working) if mask else None
    with _turn:
        return find_subject(pixels, weights)


@notes.cached
def _drawn(
    stylizer: Stylizer, photo: Upload, style: Upload | str, mask: Upload | None, working: vips.Size, settings: Settings
) -> Drawn:
    """The networks' results are kept apart, so that another ground runs none of them again."""
    bare = settings.model_copy(update={"ground": None, "halo": False})
    return draw_regions(
        _reduced(photo, working),
        [encoded_style(stylizer, style)],
        [open_mask(mask.picture, photo.picture.size) if mask else None],
        settings,
        photo.name,
        draw_all=lambda *_: [_layers(stylizer, photo, style, working, bare)],
        find=lambda *_: _subject(photo, mask, working),
    )


@notes.cached
def _weights(mask: Upload, photo: Upload, size: vips.Size) -> np.ndarray:
    return open_mask(mask.picture, photo.picture.size).reduced(*size)


@notes.cached
def _recolorer(photo: Upload, references: tuple[Upload, ...], mask: Upload | None) -> Recolorer:
    return Recolorer(photo.picture, [one.picture for one in references], mask=mask.picture if mask else None)


@notes.cached
def _fit_pins(recolorer: Recolorer, pins: tuple[str, ...]) -> None:
    """A recolorer warns of a pin only as it first fits it."""
    recolorer(pins)


def _arguments(command: str, work: Stylize | Recolor, options: list[Argument], ending: str) -> list[Argument]:
    mask: list[Argument] = ["--mask", work.mask] if work.mask else []
    return [command, work.photo, *options, *control_options(work.settings), *mask, "-o", Output(work.file_name(ending))]
