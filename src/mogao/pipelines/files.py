"""Painting files and folders."""

import unicodedata
import zlib
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from mogao.media.arrays import PictureLike
from mogao.media.formats import painting_format, video_format
from mogao.media.masks import open_mask
from mogao.media.pictures import Picture, is_video, open_picture
from mogao.pipelines.batch import FileJob, FolderSummary, run_file, run_folder
from mogao.pipelines.job import PaintJob
from mogao.pipelines.scale import painted_size
from mogao.storage import PathLike, Progress

if TYPE_CHECKING:
    from mogao.media.video.reading import Video


def paint_file(
    source: PathLike,
    output: PathLike,
    style: Any = None,
    mask: PictureLike | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """Paint the picture or video in `source` into `output`, whose ending names its format, in bounded memory.

    `style` is a built-in name, a path, a picture or an encoded style. The options are the controls (`strength`,
    `size` and so on) and:

    - `regions`: (style, mask) pairs, in place of `style` and `mask`.
    - `stylizer`: one that is already loaded, or else `model` and `device` to load one.
    - `pyramid`: write a tiled, pyramidal TIFF.

    A picture may also be written as layers (.psd, .psb) or as curves (.svg).
    An existing `output` is replaced once the new one is whole, unless it is one of the inputs.
    """
    run_file(PaintFiles(style, mask, **options), source, output, progress)


def paint_folder(
    source: PathLike,
    output: PathLike,
    style: Any = None,
    mask: PictureLike | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> FolderSummary:
    """Paint every picture under `source` into the same tree under `output`. The options are those of `paint_file`.

    Unless `overwrite` is set, a file in the way is replaced only if it is an unchanged result of the same input.
    """
    return run_folder(PaintFiles(style, mask, **options), [source], output, overwrite, progress)


class PaintFiles(PaintJob, FileJob):
    """A `PaintJob` for the picture and video files of the folder runner."""

    verb, parallel = "paint", True

    def open(self, source: PathLike, output: PathLike) -> "Picture | Video":
        picture: Picture | Video
        if is_video(source):
            from mogao.media.video.reading import open_video

            picture = open_video(source)
        else:
            picture = open_picture(source)
        check_format = painting_format if isinstance(picture, Picture) else video_format
        check_format(output, painted_size(picture.size, self.settings), self.pyramid)
        for mask in filter(None, self.masks):
            open_mask(mask, picture.size)
        return picture

    def in_folder(self, source: Path) -> Self:
        """Unless a seed was given, each picture has a wall of its own, which follows from its name."""
        if self.settings.seed is not None:
            return self
        own = copy(self)
        seed = zlib.crc32(unicodedata.normalize("NFC", source.name).encode(errors="surrogatepass"))
        own.settings = self.settings.model_copy(update={"seed": seed})
        return own

    def save(self, picture: "Picture | Video", output: PathLike, progress: Progress | None = None) -> None:
        if isinstance(picture, Picture):
            super().save(picture, output, progress)
        else:
            from mogao.pipelines.video.frames import paint_video

            paint_video(self, picture, output, progress)
