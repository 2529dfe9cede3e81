"""Painting files and folders."""

from typing import TYPE_CHECKING, Any

from mogao.media.arrays import PictureLike
from mogao.media.formats import output_format, video_format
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
        check_format = output_format if isinstance(picture, Picture) else video_format
        check_format(output, painted_size(picture.size, self.settings), self.pyramid)
        for mask in filter(None, self.masks):
            open_mask(mask, picture.size)
        return picture

    def save(self, picture: "Picture | Video", output: PathLike, progress: Progress | None = None) -> None:
        if isinstance(picture, Picture):
            super().save(picture, output, progress)
        else:
            from mogao.pipelines.video.frames import paint_video

            paint_video(self, picture, output, progress)
