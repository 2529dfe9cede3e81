"""Reading video: upright 8-bit RGB frames of one size, each with its time."""

from collections.abc import Generator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from mogao.errors import MogaoError
from mogao.media import profiles, upright, vips
from mogao.media.formats import check_video_size
from mogao.media.video.container import damaged, demux, fraction, opened, picture_stream
from mogao.media.video.decoding import Decoded, decode, deinterlace
from mogao.media.video.timeline import Timeline, read_timeline
from mogao.storage import PathLike, file_hash

# EXIF's orientations, by the signs of the display matrix.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
_UNTAGGED = 2
_SAME_SHAPE = 0.01  # Shapes that differ by less, such as 854 × 480 and 1280 × 720, differ by rounding.
PRECISE = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


class Frame(NamedTuple):
    """`pixels` is uint8 [height, width, 3|4]. `pts` and `duration` are in the video's `time_base`."""

    pixels: np.ndarray
    pts: int
    duration: int


@dataclass(frozen=True)
class Video:
    """A file that is decoded afresh for each use. `size` and `pixel_shape`, its width over its height, are upright."""

    path: Path
    size: vips.Size
    pixel_shape: Fraction
    orientation: int
    has_alpha: bool
    time_base: Fraction
    rate: Fraction

    @cached_property
    def fingerprint(self) -> str:
        return file_hash(self.path)

    @cached_property
    def timeline(self) -> Timeline:
        return read_timeline(self.path)

    def share(self, frame: Frame) -> float:
        """How much of the video is over after this frame, from 0 to 1."""
        elapsed, seconds = float((frame.pts + frame.duration) * self.time_base), self.timeline.seconds
        return min(max(elapsed / seconds, 0), 1) if seconds > 0 else 0

    def frames(self) -> Generator[Frame]:
        """Every frame in order, on the `timeline`. At the first damage, an error gives the time."""
        converter, pts, duration = VideoReformatter(), None, 0
        with opened(self.path) as container:
            stream = picture_stream(container, self.path)
            clips = self.timeline.packets(stream)
            try:
                for decoded in deinterlace(decode(stream, clips), stream.codec_context.field_order):
                    pts = (decoded.pts or 0) if pts is None else _next_time(decoded.pts, pts, duration)
                    duration = decoded.duration or max(round(1 / self.rate / self.time_base), 1)
                    yield Frame(self._pixels(decoded, converter), pts, duration)
            except (av.FFmpegError, EOFError) as error:
                raise damaged(self.path, 0 if pts is None else (pts + duration) * self.time_base) from error

    def _pixels(self, decoded: Decoded, converter: VideoReformatter) -> np.ndarray:
        from mogao.color.lut import look_up  # Files are checked before Numba is loaded.
        from mogao.media.hdr import tone_table

        frame, (width, height) = decoded.frame, self._fitted_size(decoded)
        table = tone_table(frame.color_trc, frame.color_primaries)
        # Players take untagged HD as BT.709, and FFmpeg would take it as BT.601. This is mpv's line between the two.
        is_hd = frame.width >= 1280 or frame.height > 576
        pixels = converter.reformat(
            frame,
            *upright.stored_size((width, height), self.orientation),
            format=[["rgb24", "rgba"], ["rgb48le", "rgba64le"]][table is not None][self.has_alpha],
            src_colorspace=Colorspace.ITU709 if frame.colorspace == _UNTAGGED and is_hd else None,
            interpolation=PRECISE,
        ).to_ndarray()
        pixels = upright.turn(pixels if table is None else profiles.to_8_bits(look_up(table, pixels)), self.orientation)
        bars = [(spare // 2, spare - spare // 2) for spare in (self.size[1] - height, self.size[0] - width, 0)]
        return np.pad(pixels, bars) if np.any(bars) else pixels

    def _fitted_size(self, decoded: Decoded) -> vips.Size:
        """The largest upright size within `size` at which a frame keeps its shape."""
        width, height = self.size
        shape = decoded.pixel_shape * decoded.frame.width / decoded.frame.height
        wider = (1 / shape if self.orientation > 4 else shape) / (self.pixel_shape * width / height)
        if abs(wider - 1) < _SAME_SHAPE:
            return self.size
        return (width, max(round(height / wider), 1)) if wider > 1 else (max(round(width * wider), 1), height)


def _next_time(stamp: int | None, last: int, duration: int) -> int:
    """A frame with no time follows the last. One whose time has passed follows sooner, to catch up with the sound."""
    if stamp is None:
        return last + duration
    return stamp if stamp > last else last + max(duration // 2, 1)


def open_video(path: PathLike) -> Video:
    """Read a file's header and its first frame."""
    path = Path(path)
    with opened(path) as container:
        stream = picture_stream(container, path)
        check_video_size(path, stream.cctx.width, stream.cctx.height)
        # FFmpeg joins a GIF's frame to the one before if it has no duration, and shows only that one.
        if container.format.name == "gif" and _count_packets(path) < stream.frames:
            raise MogaoError(f"cannot read {path}: some of its frames have no duration; save it again with durations")
        try:
            packets = dropwhile(lambda packet: not packet.is_keyframe, demux(container, stream))
            first, _, _, shape = next(decode(stream, [packets]))
        except (av.FFmpegError, EOFError, StopIteration) as error:
            raise damaged(path, 0) from error
        check_video_size(path, first.width, first.height)  # Not every header gives a size.
        matrix = first.side_data.get("DISPLAYMATRIX")
        signs = np.sign(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]).tolist() if matrix else []
        orientation = _ORIENTATIONS.get(tuple(signs), 1)
        assert stream.time_base
        return Video(
            path=path,
            size=upright.stored_size((first.width, first.height), orientation),
            pixel_shape=1 / shape if orientation > 4 else shape,
            orientation=orientation,
            has_alpha=any(component.is_alpha for component in first.format.components),
            time_base=fraction(stream.time_base),
            rate=fraction(stream.average_rate or stream.guessed_rate, 25),
        )


def _count_packets(path: Path) -> int:
    with opened(path) as container:
        return sum(1 for _ in demux(container))
