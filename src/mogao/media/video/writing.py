"""Writing video that a browser plays, frame by frame."""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from mogao.errors import MogaoError
from mogao.media import checksum, formats, provenance, vips
from mogao.media.video.container import opened
from mogao.media.video.reading import PRECISE, Frame, Video
from mogao.media.video.sound import Sound
from mogao.storage import PathLike

_GIF_TICK = Fraction(1, 100)
_LEAST_GIF_TICKS = 2  # Browsers show a frame with a shorter delay for a tenth of a second.


def write_video(
    path: PathLike,
    frames: Iterable[Frame],
    like: Video,
    size: vips.Size | None = None,
    record: Mapping[str, Any] | None = None,
) -> None:
    """Write frames of `size` that have the times of `like.frames()`, each while the next is being made.

    The file is whole or absent. It keeps the sound, copyright and artist of `like`, and no other metadata.
    `record` is a `provenance.record`.
    """
    size = size or like.size
    kind = formats.video_format(path, size)
    try:
        with (
            checksum.sealed(path) as temporary,
            opened(like.path) as source,
            av.open(f"file:{temporary}", "w", kind.muxer, container_options=kind.muxer_options) as output,
            ThreadPoolExecutor(1) as pool,
        ):
            tags = {name.lower(): text for name, text in source.metadata.items()}
            output.metadata.update({name: tags[name] for name in ("copyright", "artist") if name in tags})
            output.metadata.update({"comment": provenance.dumps(record)} if record else {})
            encoder, sound = _Encoder(path, output, kind, like, size), Sound(like, source, output, kind)

            def write(frame: Frame) -> None:
                encoder.write(frame)
                sound.write(frame.pts * like.time_base)

            writing: Future[None] = pool.submit(output.start_encoding)
            for frame in _paced(frames, like.time_base) if kind is formats.GIF else frames:
                writing.result()
                writing = pool.submit(write, frame)
            writing.result()
            encoder.write(None)
            sound.write(math.inf)
    except av.FFmpegError as error:
        raise MogaoError(f"cannot write {path}: {error.strerror}") from error


def read_record(path: PathLike) -> dict[str, Any] | None:
    """The record in a file, equal to the one that was written; None if Mogao did not write the file."""
    with suppress(MogaoError), opened(path) as video:
        return provenance.loads(video.metadata.get("comment") or video.metadata.get("COMMENT", ""))
    return None


def _paced(frames: Iterable[Frame], time_base: Fraction) -> Iterator[Frame]:
    """Frames at a GIF's ticks. One that would follow too soon is left out, and the one before it stays longer."""
    held, end = None, 0
    for frame in frames:
        start, end = (math.floor(t * time_base / _GIF_TICK + 0.5) for t in (frame.pts, frame.pts + frame.duration))
        if held is None or start >= held.pts + _LEAST_GIF_TICKS:
            if held:
                yield held._replace(duration=start - held.pts)
            held = frame._replace(pts=start)
    if held:
        yield held._replace(duration=max(end - held.pts, _LEAST_GIF_TICKS))


class _Encoder:
    def __init__(
        self, path: PathLike, output: OutputContainer, kind: formats.VideoFormat, like: Video, size: vips.Size
    ) -> None:
        shape = like.pixel_shape
        if kind in (formats.GIF, formats.WEBM):  # Browsers ignore a GIF's pixel shape, and PyAV cannot set a WebM's.
            size = (round(size[0] * shape), size[1]) if shape > 1 else (size[0], round(size[1] / shape))
            shape = Fraction(1)
            formats.check_video_size(path, *size)
        width, height = (side + side % 2 * kind.even for side in size)
        if (width, height) != size:
            warnings.warn(f"{path} is {width} × {height} pixels, as browsers need even sides in H.264", stacklevel=3)
        self._padding = [(0, height - size[1]), (0, width - size[0]), (0, 0)]
        self._time_base = _GIF_TICK if kind is formats.GIF else like.time_base
        # FFmpeg states an MP4's length by the decoding times, which B-frames leave far behind where frames linger.
        options = kind.options if like.timeline.is_steady else kind.options | {"bf": "0"}
        stream = output.add_stream(kind.encoder, like.rate, options, time_base=self._time_base)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height, stream.cctx.thread_type = width, height, "AUTO"
        stream.codec_context.sample_aspect_ratio = shape
        self._output, self._stream = output, stream
        self._keeps_alpha = like.has_alpha and kind in (formats.GIF, formats.WEBM)
        self._converter, self._palette = VideoReformatter(), None
        self._durations: dict[int | None, int] = {}
        if kind is formats.GIF:
            stream.cctx.pix_fmt, self._palette = "pal8", _palette_filter(stream)
        else:
            stream.cctx.pix_fmt = "yuva420p" if self._keeps_alpha else "yuv420p"
            stream.cctx.color_primaries, stream.cctx.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
            stream.cctx.colorspace, stream.cctx.color_range = Colorspace.ITU709, ColorRange.MPEG

    def write(self, frame: Frame | None) -> None:
        """None writes what the encoder has held back."""
        for packet in self._stream.encode(frame and self._converted(frame)):
            packet.duration = self._durations.pop(packet.pts, 0)
            self._output.mux(packet)

    def _converted(self, frame: Frame) -> av.VideoFrame:
        pixels = frame.pixels
        if pixels.shape[2] == 4 and not self._keeps_alpha:
            pixels = vips.to_array(vips.from_array(pixels).flatten(background=255))
        if np.any(self._padding):
            pixels = np.pad(pixels, self._padding, "edge")
        picture = av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.shape[2] == 3 else "rgba")
        picture.pts, picture.time_base, self._durations[frame.pts] = frame.pts, self._time_base, frame.duration
        size = self._stream.cctx.width, self._stream.cctx.height
        if self._palette:
            self._palette.vpush(self._converter.reformat(picture, *size, "bgra", interpolation=PRECISE))
            return self._palette.vpull()
        return self._converter.reformat(
            picture,
            *size,
            self._stream.cctx.pix_fmt,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=PRECISE,
        )


def _palette_filter(stream: av.VideoStream) -> Graph:
    """Each frame gets its own 256 colours. The wall's grain does the work of a dither, which would crawl."""
    graph = Graph()
    source = graph.add_buffer(
        width=stream.cctx.width, height=stream.cctx.height, format="bgra", time_base=stream.time_base
    )
    split, choose = graph.add("split"), graph.add("palettegen", "stats_mode=single")
    use = graph.add("paletteuse", "new=1:dither=none")
    graph.link_nodes(source, split, use, graph.add("buffersink"))
    split.link_to(choose, 1)
    choose.link_to(use, 0, 1)
    graph.configure()
    return graph
