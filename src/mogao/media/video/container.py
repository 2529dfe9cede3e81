"""Opening a video file."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from mogao.errors import MogaoError
from mogao.storage import PathLike, check_readable

# Not playlists, which would have FFmpeg open whatever files and addresses they name.
_DEMUXERS = "mov,matroska,gif,avi,mpegts,mpeg,flv,live_flv,asf,ogg,mxf,dv"


@contextmanager
def opened(path: PathLike) -> Iterator[InputContainer]:
    check_readable(path)
    options = {"format_whitelist": _DEMUXERS}
    try:
        container = av.open(f"file:{path}", container_options=options)
    except av.FFmpegError as error:
        raise MogaoError(f"cannot read {path}: it is not a video, or it is cut off before its index") from error
    with container:
        yield container


def fraction(rational: av.AVRational | None, unknown: int = 1) -> Fraction:
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(unknown)


def picture_stream(container: InputContainer, path: Path) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise MogaoError(f"cannot read {path}: it holds no video that Mogao can decode")
    return stream


def demux(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    """The packets that hold something, of these streams or else of all."""
    for packet in container.demux(*streams):
        if packet.size:
            yield packet
        elif packet.pts is None and packet.dts is None:
            return  # PyAV ends each stream with a blank packet, and fails to for one that the header did not name.


def damaged(path: Path, seconds: float | Fraction, fault: str = "it is cut off or damaged") -> MogaoError:
    minutes, rest = divmod(round(max(float(seconds), 0), 2), 60)
    return MogaoError(f"cannot read {path}: {fault} at {minutes:.0f}:{rest:05.2f}")
