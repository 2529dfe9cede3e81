"""Reading video: upright 8-bit RGB frames, each with its time."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from mogao.errors import MogaoError
from mogao.media import profiles, upright, vips
from mogao.media.formats import check_video_size
from mogao.storage import PathLike, check_readable, file_hash

# Not playlists, which would have FFmpeg open whatever files and addresses they name.
_DEMUXERS = "mov,matroska,gif,avi,mpegts,mpeg"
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
_SLACK = 0.5  # Seconds by which a whole file may fall short of the length in its header.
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
    start: float
    seconds: float

    @cached_property
    def fingerprint(self) -> str:
        return file_hash(self.path)

    def share(self, frame: Frame) -> float:
        """How much of the video is over after this frame, from 0 to 1."""
        elapsed = float((frame.pts + frame.duration) * self.time_base) - self.start
        return min(max(elapsed / self.seconds, 0), 1) if self.seconds else 0

    def frames(self) -> Generator[Frame]:
        """Every frame in order. At the first damage, an error gives the time."""
        converter, pts, duration, end = VideoReformatter(), None, 0, self.start
        with opened(self.path) as container:
            stream = _pictures(container, self.path)
            try:
                for packet in container.demux():
                    if packet.pts is not None:
                        end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                    for frame in stream.decode(packet) if packet.stream.index == stream.index else []:
                        if frame.is_corrupt:
                            raise EOFError
                        stamp = frame.best_effort_timestamp
                        pts = (stamp or 0) if pts is None else stamp if stamp and stamp > pts else pts + duration
                        duration = frame.duration or max(round(1 / self.rate / self.time_base), 1)
                        yield Frame(self._pixels(frame, converter), pts, duration)
                # Some demuxers take the end of a cut-off file for the video's.
                if end < self.seconds - _SLACK or (container.format.name == "gif" and not _has_trailer(self.path)):
                    raise EOFError
            except (av.FFmpegError, EOFError) as error:
                raise damaged(self.path, 0 if pts is None else (pts + duration) * self.time_base) from error

    def _pixels(self, frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
        from mogao.color.lut import look_up  # Files are checked before Numba is loaded.
        from mogao.media.tones import tone_table

        table = tone_table(frame.color_trc, frame.color_primaries)
        pixels = converter.reformat(
            frame,
            *upright.stored_size(self.size, self.orientation),
            format=[["rgb24", "rgba"], ["rgb48le", "rgba64le"]][table is not None][self.has_alpha],
            # Players take untagged HD as BT.709, and FFmpeg would take it as BT.601.
            src_colorspace=Colorspace.ITU709 if frame.colorspace == _UNTAGGED and frame.height >= 720 else None,
            interpolation=PRECISE,
        ).to_ndarray()
        return upright.turn(pixels if table is None else profiles.to_8_bits(look_up(table, pixels)), self.orientation)


def open_video(path: PathLike) -> Video:
    """Read a file's header and its first frame."""
    path = Path(path)
    with opened(path) as container:
        stream = _pictures(container, path)
        check_video_size(path, stream.width, stream.height)
        # FFmpeg joins a GIF's frame to the one before if it has no duration, and shows only that one.
        if container.format.name == "gif" and _count_packets(path) < stream.frames:
            raise MogaoError(f"cannot read {path}: some of its frames have no duration; save it again with durations")
        try:
            first = next(container.decode(stream))
        except (av.FFmpegError, StopIteration) as error:
            raise damaged(path, 0) from error
        matrix = first.side_data.get("DISPLAYMATRIX")
        signs = np.sign(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]).tolist() if matrix else []
        orientation, shape = _ORIENTATIONS.get(tuple(signs), 1), stream.sample_aspect_ratio or Fraction(1)
        assert stream.time_base
        return Video(
            path=path,
            size=upright.stored_size((first.width, first.height), orientation),
            pixel_shape=1 / shape if orientation > 4 else shape,
            orientation=orientation,
            has_alpha=any(component.is_alpha for component in first.format.components),
            time_base=stream.time_base,
            rate=stream.average_rate or stream.guessed_rate or Fraction(25),
            start=(container.start_time or 0) / av.time_base,
            seconds=(container.duration or 0) / av.time_base,
        )


@contextmanager
def opened(path: PathLike) -> Iterator[InputContainer]:
    check_readable(path)
    try:
        container = av.open(
            f"file:{path}", container_options={"format_whitelist": _DEMUXERS}, metadata_errors="replace"
        )
    except av.FFmpegError as error:
        raise MogaoError(f"cannot read {path}: it is not a video, or it is cut off before its index") from error
    with container:
        yield container


def damaged(path: Path, seconds: float | Fraction) -> MogaoError:
    minutes, rest = divmod(round(max(float(seconds), 0), 2), 60)
    return MogaoError(f"cannot read {path}: it is cut off or damaged at {minutes:.0f}:{rest:05.2f}")


def _pictures(container: InputContainer, path: Path) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise MogaoError(f"cannot read {path}: it holds no video that Mogao can decode")
    return stream


def _has_trailer(gif: Path) -> bool:
    with gif.open("rb") as file:
        file.seek(max(gif.stat().st_size - 64, 0))
        return b"\0;" in file.read()


def _count_packets(path: Path) -> int:
    with opened(path) as container:
        return sum(1 for packet in container.demux() if packet.size)
