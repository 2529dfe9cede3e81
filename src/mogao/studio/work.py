"""The two kinds of work that a page can ask for. Each gives a quick preview, the real thing, and its command."""

import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from threading import Lock

import numpy as np

from mogao.conservation.recolorer import Recolorer
from mogao.conservation.result import Recoloring
from mogao.media import profiles, vips
from mogao.media.masks import open_mask
from mogao.pipelines.canvas import Canvas
from mogao.pipelines.drawing import draw
from mogao.pipelines.job import PaintJob
from mogao.pipelines.scale import output_size, working_size
from mogao.pipelines.stylizer import Stylizer
from mogao.render.compositing import lay
from mogao.render.layers import RenderLayers
from mogao.settings import Controls, Settings
from mogao.storage import Progress
from mogao.studio.uploads import Upload, preview_size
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
        return output_size(*self.photo.picture.size, self.settings.size)

    def preview(self) -> np.ndarray:
        """uint8 [h, w, 3|4] in sRGB. The network runs again only for a new style, brush or size."""
        size, settings = preview_size(self.size), self.settings
        working = working_size(*self.photo.picture.size, settings.size, settings.brush)
        canvas = Canvas(_layers(self.stylizer, self.photo, self.style, working, settings.brush), settings, size)
        weight = settings.strength * (_weights(self.mask, self.photo, size) if self.mask else 1.0)
        return lay(_reduced(self.photo, size), canvas.rows(0, size[1]), weight)

    def thumbnail(self) -> np.ndarray:
        with _turn:
            return self.stylizer(self.photo.small, _style(self.stylizer, self.style), size=_THUMBNAIL_SIDE)

    def strips(self) -> vips.Strips:
        return self._job().strips(self.photo.picture)

    def save(self, path: Path, progress: Progress) -> None:
        self._job().save(self.photo.picture, path, progress)

    def file_name(self, ending: str) -> str:
        return f"{_stem(self.photo)}-{self.style if isinstance(self.style, str) else _stem(self.style)}.{ending}"

    def command(self, ending: str) -> str:
        style = self.style if isinstance(self.style, str) else _path(self.style.name)
        return _command("stylize", self, ["--style", style, *self.options], self.file_name(ending))

    def _job(self) -> PaintJob:
        style, mask = _style(self.stylizer, self.style), self.mask.picture if self.mask else None
        return PaintJob(style, mask, stylizer=self.stylizer, turn=_turn, **self.settings.model_dump())


@dataclass(frozen=True)
class Recolor:
    photo: Upload
    mask: Upload | None
    references: tuple[Upload, ...]
    pins: tuple[str, ...]
    settings: Controls

    @property
    def size(self) -> vips.Size:
        return self.photo.picture.size

    def preview(self) -> np.ndarray:
        return self._recoloring().preview()

    def strips(self) -> vips.Strips:
        return self._recoloring().strips()

    def save(self, path: Path, progress: Progress) -> None:
        if path.suffix == ".html":
            self._recoloring().save_report(path)
        elif path.suffix == ".cube":
            self._recoloring().save_luts(path)
        else:
            self._recoloring().save(path, progress=progress)

    def file_name(self, ending: str) -> str:
        return f"{_stem(self.photo)}-recolored.{ending}"

    def command(self, ending: str) -> str:
        words = [word for reference in self.references for word in ("--reference", _path(reference.name))]
        words += [word for pin in self.pins for word in ("--pin", pin)]
        if extra := {"html": "--report", "cube": "--save-lut"}.get(ending):
            words += [extra, _path(self.file_name(ending))]
        return _command("recolor", self, words, self.file_name("tif" if extra else ending))

    def _recoloring(self) -> Recoloring:
        return _recolorer(self.photo, self.references, self.mask)(self.pins, **self.settings.model_dump())


Work = Stylize | Recolor


@lru_cache(maxsize=4)
def full_size(work: Work) -> np.ndarray:
    """The download's own pixels, as uint8 [height, width, 3|4] in sRGB. They lie on disk, for the loupe to read."""
    picture, (width, height) = work.photo.picture, work.size
    with tempfile.TemporaryFile() as file:
        for _, strip in work.strips():
            file.write(np.ascontiguousarray(profiles.to_8_bits(profiles.to_srgb(strip, picture.profile))).data)
        file.flush()
        return np.memmap(file, np.uint8, "r", shape=(height, width, 3 + picture.has_alpha))


_reduced = lru_cache(maxsize=4)(Upload.reduced)


@lru_cache(maxsize=len(BUILT_IN) + 8)
def _style(stylizer: Stylizer, style: Upload | str) -> Style:
    if isinstance(style, str):
        return stylizer.style(style)
    with style.named():
        return stylizer.style(style.path)


@lru_cache(maxsize=4)
def _layers(stylizer: Stylizer, photo: Upload, style: Upload | str, working: vips.Size, brush: float) -> RenderLayers:
    pixels = _reduced(photo, working)
    with _turn:
        return draw(pixels, _style(stylizer, style), brush)


@lru_cache(maxsize=4)
def _weights(mask: Upload, photo: Upload, size: vips.Size) -> np.ndarray:
    return open_mask(mask.picture, photo.picture.size).reduced(*size)


@lru_cache(maxsize=4)
def _recolorer(photo: Upload, references: tuple[Upload, ...], mask: Upload | None) -> Recolorer:
    return Recolorer(photo.picture, [one.picture for one in references], mask=mask.picture if mask else None)


def _command(name: str, work: Work, options: Sequence[str], output: str) -> str:
    words = ["mogao", name, _path(work.photo.name), *options]
    for control, value in work.settings.model_dump(exclude_defaults=True).items():
        words += [f"--{control}", str(value)]
    if work.mask:
        words += ["--mask", _path(work.mask.name)]
    return shlex.join([*words, "-o", _path(output)])


def _path(name: str) -> str:
    """So that a file is taken neither for an option nor for a built-in style."""
    return f"./{name}" if name.startswith("-") or name in BUILT_IN else name


def _stem(upload: Upload) -> str:
    return PurePosixPath(upload.name).stem[:60]
