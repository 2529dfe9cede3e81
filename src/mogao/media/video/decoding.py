"""From a stream's packets to whole frames, still in the colours and the size in which they are stored."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby
from typing import NamedTuple

import av
from av.filter import Graph

from mogao.media.video.container import fraction

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders pass over a WebM's alpha.
_DECODING_TIMES_ONLY = "avi", "asf"  # FFmpeg guesses when their frames are shown, and is wrong for B-frames.
_FIELD_ORDERS = {2: "tff", 3: "bff", 4: "tff", 5: "bff"}  # From AVFieldOrder to which field is shown first.


class Decoded(NamedTuple):
    """`pts` and `duration` are in the stream's time base. `pixel_shape` is a pixel's width over its height."""

    frame: av.VideoFrame
    pts: int | None
    duration: int
    pixel_shape: Fraction


def decode(stream: av.VideoStream, clips: Iterable[Iterable[av.Packet]]) -> Iterator[Decoded]:
    """The frames of each clip in turn. One in which the decoder finds damage raises EOFError."""
    decoder, declared = _decoder(stream), fraction(stream.sample_aspect_ratio)
    usual = None
    for packets in clips:
        shapes: dict[int | None, Fraction] = {}  # The decoder gives the last packet's, and frames come out later.
        for packet in chain(packets, [None]):
            if packet and stream.container.format.name in _DECODING_TIMES_ONLY:
                packet.pts = None
            frames = decoder.decode(packet)
            shape = shapes[packet.pts if packet else None] = fraction(decoder.sample_aspect_ratio)
            for frame in frames:
                if frame.is_corrupt:
                    raise EOFError
                own = shapes.pop(frame.pts, shape)
                usual = usual or own  # The container may overrule the shape that the stream begins with.
                yield Decoded(frame, frame.best_effort_timestamp, frame.duration, declared if own == usual else own)
        decoder.flush_buffers()


def _decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    own = stream.codec_context
    has_alpha = any(name.lower() == "alpha_mode" and value == "1" for name, value in stream.metadata.items())
    if not has_alpha or own.name not in _ALPHA_DECODERS:
        return own
    decoder = av.CodecContext.create(_ALPHA_DECODERS[own.name], "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.color_primaries, decoder.color_trc = own.color_primaries, own.color_trc
    return decoder


def deinterlace(frames: Iterable[Decoded], field_order: int) -> Iterator[Decoded]:
    """One whole frame for each pair of fields. `field_order` is the container's, for codecs that mark no frame."""
    parity = None

    def kind(decoded: Decoded) -> tuple[int, int, str] | None:
        nonlocal parity
        frame = decoded.frame
        parity = parity or ("auto" if frame.interlaced_frame else _FIELD_ORDERS.get(field_order, "auto"))
        is_interlaced = (frame.interlaced_frame or parity != "auto") and min(frame.width, frame.height) >= 16
        return (frame.width, frame.height, frame.format.name) if is_interlaced else None

    for layout, alike in groupby(frames, kind):
        if layout is None:
            yield from alike
        else:
            yield from _filtered(alike, *layout, f"mode=send_frame:parity={parity}")


def _filtered(frames: Iterable[Decoded], width: int, height: int, pixel_format: str, options: str) -> Iterator[Decoded]:
    graph, waiting = Graph(), deque[Decoded]()
    source = graph.add_buffer(width=width, height=height, format=pixel_format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("bwdif", options), graph.add("buffersink")).configure()
    for decoded in chain(frames, [None]):
        waiting.extend([decoded] if decoded else [])
        graph.vpush(decoded.frame if decoded else None)
        with suppress(av.BlockingIOError, av.EOFError):
            while waiting:
                frame = graph.vpull()
                yield waiting.popleft()._replace(frame=frame)
