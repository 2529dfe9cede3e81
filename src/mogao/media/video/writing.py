"""Writing video that a browser plays, frame by frame."""

import json
import math
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from mogao.errors import MogaoError
from mogao.media import formats, vips
from mogao.media.video.reading import PRECISE, Frame, Video, opened
from mogao.media.video.sound import Sound
from mogao.storage import PathLike, atomic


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
            atomic(path) as temporary,
            opened(like.path) as source,
            av.open(f"file:{temporary}", "w", kind.muxer, container_options=kind.muxer_options) as output,
            ThreadPoolExecutor(1) as pool,
        ):
            tags = {name.lower(): text for name, text in source.metadata.items()}
            output.metadata.update({name: tags[name] for name in ("copyright", "artist") if name in tags})
            output.metadata.update({"comment": json.dumps(record)} if record else {})
            encoder, sound = _Encoder(path, output, kind, like, size), Sound(like.path, source, output, kind)

            def write(frame: Frame) -> None:
                encoder.write(frame)
                sound.write(frame.pts * like.time_base)

            writing: Future[None] = pool.submit(output.start_encoding)
            for frame in frames:
                writing.result()
                writing = pool.submit(write, frame)
            writing.result()
            encoder.write(None)
            sound.write(math.inf)
    except av.FFmpegError as error:
        raise MogaoError(f"cannot write {path}: {error.strerror}") from error


def read_record(path: PathLike) -> dict[str, Any] | None:
    """The record in a file, equal to the one that was written; None if Mogao did not write the file."""
    found = None
    with suppress(MogaoError, json.JSONDecodeError), opened(path) as video:
        found = json.loads(video.metadata.get("comment") or video.metadata.get("COMMENT", ""))
    return found if isinstance(found, dict) else None


class _Encoder:
    def __init__(
        self, path: PathLike, output: OutputContainer, kind: formats.VideoFormat, like: Video, size: vips.Size
    ) -> None:
        width, height = (side + side % 2 * kind.even for side in size)
        if (width, height) != size:
            warnings.warn(f"{path} is {width} × {height} pixels, as browsers need even sides in H.264", stacklevel=3)
        self._padding = [(0, height - size[1]), (0, width - size[0]), (0, 0)]
        stream = output.add_stream(kind.encoder, like.rate, kind.options, time_base=like.time_base)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.thread_type = width, height, "AUTO"
        stream.codec_context.sample_aspect_ratio = like.pixel_shape
        self._output, self._stream, self._time_base = output, stream, like.time_base
        self._converter, self._palette = VideoReformatter(), None
        self._durations: dict[int | None, int] = {}
        if kind is formats.GIF:
            stream.pix_fmt, self._palette = "pal8", _palette_filter(stream)
        else:
            stream.color_primaries, stream.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
            stream.colorspace, stream.color_range = Colorspace.ITU709, ColorRange.MPEG

    def write(self, frame: Frame | None) -> None:
        """None writes what the encoder has held back."""
        for packet in self._stream.encode(frame and self._converted(frame)):
            packet.duration = self._durations.pop(packet.pts, 0)
            self._output.mux(packet)

    def _converted(self, frame: Frame) -> av.VideoFrame:
        pixels = frame.pixels
        if pixels.shape[2] == 4 and not self._palette:
            pixels = vips.to_array(vips.from_array(pixels).flatten(background=255))
        if np.any(self._padding):
            pixels = np.pad(pixels, self._padding, "edge")
        picture = av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.shape[2] == 3 else "rgba")
        picture.pts, picture.time_base, self._durations[frame.pts] = frame.pts, self._time_base, frame.duration
        if self._palette:
            self._palette.vpush(self._converter.reformat(picture, format="bgra"))
            return self._palette.vpull()
        return self._converter.reformat(
            picture,
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=PRECISE,
        )


def _palette_filter(stream: av.VideoStream) -> av.filter.Graph:
    """Each frame gets its own 256 colours. The wall's grain does the work of a dither, which would crawl."""
    graph = av.filter.Graph()
    source = graph.add_buffer(width=stream.width, height=stream.height, format="bgra", time_base=stream.time_base)
    split, choose = graph.add("split"), graph.add("palettegen", "stats_mode=single")
    use = graph.add("paletteuse", "new=1:dither=none")
    graph.link_nodes(source, split, use, graph.add("buffersink"))
    split.link_to(choose, 1)
    choose.link_to(use, 0, 1)
    graph.configure()
    return graph
