"""Painting a stream of frames."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from mogao.errors import MogaoError
from mogao.media import vips
from mogao.media.arrays import PictureLike, as_picture, join, same_kind
from mogao.media.masks import MaskStack
from mogao.media.pictures import Picture
from mogao.media.tensors import map_pictures
from mogao.pipelines.job import PaintJob
from mogao.pipelines.scale import painted_size
from mogao.pipelines.strips import paint_strips
from mogao.pipelines.video.temporal import Shot
from mogao.storage import PathLike, Progress

if TYPE_CHECKING:
    from mogao.media.video.reading import Frame, Video


def paint_frames(
    frames: Iterable[PictureLike],
    style: Any = None,
    mask: PictureLike | None = None,
    *,
    rate: float = 30,
    **options: Any,
) -> Iterator[Any]:
    """Paint the frames of a video steadily, and yield each as soon as it is given, of the kind that it came in.

    `rate` is in frames a second. The options are those of `paint_file`.
    """
    if isinstance(frames, str | os.PathLike):
        raise MogaoError("paint_frames takes the frames themselves; for a video file, use paint_file")
    if not rate > 0:
        raise MogaoError(f"rate should be greater than 0, not {rate!r}")
    job = PaintJob(style, mask, **options)
    painter = _painter(job)

    def paint(frame: PictureLike) -> Any:
        picture = as_picture(frame)
        strips = painter(picture, 1 / rate)
        return same_kind(frame, strips, picture, painted_size(picture.size, job.settings))

    return (map_pictures(paint, frame) for frame in frames)


def paint_video(job: PaintJob, video: "Video", output: PathLike, progress: Progress | None = None) -> None:
    """Stream the painted video into `output`. One frame is painted while the next is decoded and the last encoded."""
    from mogao.media.video.writing import write_video

    size, painter = painted_size(video.size, job.settings), _painter(job)

    def painted() -> Generator["Frame"]:
        last = 0
        with closing(video.frames()) as frames, ThreadPoolExecutor(1) as pool:
            ahead = pool.submit(next, frames, None)
            while frame := ahead.result():
                ahead = pool.submit(next, frames, None)
                strips = painter(as_picture(frame.pixels), float((frame.pts - last) * video.time_base))
                yield frame._replace(pixels=join(strips, size[1]))
                last = frame.pts
                if progress:
                    progress(video.share(frame))

    with closing(painted()) as frames:
        write_video(output, frames, video, size, job.record(video))


def _painter(job: PaintJob) -> Callable[[Picture, float], vips.Strips]:
    """Paints the next frame, given the seconds since the last."""
    shot, regions, stack_masks = Shot(job.settings), job.regions, lru_cache(1)(MaskStack)
    return lambda picture, seconds: paint_strips(
        picture,
        regions,
        job.settings,
        partial(shot.draw, seconds=seconds),
        stack_masks=stack_masks,
        find=shot.find_subject,
    )
