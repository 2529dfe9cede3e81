"""Carrying a video's sound into another file."""

import math
import warnings
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer

from mogao.media.formats import VideoFormat
from mogao.media.video.reading import damaged


class Sound:
    """Every track of `source`: copied if the output's format takes its codec, and encoded again if not."""

    def __init__(self, path: Path, source: InputContainer, output: OutputContainer, kind: VideoFormat) -> None:
        self._output, self._tracks = output, {}
        self._encoded: list[av.AudioStream] = []
        for track in source.streams.audio:
            if not kind.sound_encoder or track.codec_context is None:
                reason = "Mogao cannot decode it" if kind.sound_encoder else f"{kind.name} holds no sound"
                warnings.warn(f"{path}: a sound track is left out, as {reason}", stacklevel=2)
                continue
            if track.codec_context.codec.canonical_name.startswith(kind.sounds):
                copy = output.add_stream_from_template(track)
            else:
                layout = {1: "mono", 6: "5.1"}.get(track.channels, "stereo")
                copy = output.add_stream(kind.sound_encoder, 48_000, layout=layout)  # type: ignore[assignment]
                copy.bit_rate = 96_000 * copy.channels
                self._encoded.append(copy)
            copy.metadata["language"] = track.language or "und"
            self._tracks[track.index] = copy
        self._written: Fraction | float = -math.inf
        self._packets = self._read(path, source)

    def write(self, until: Fraction | float) -> None:
        """Write the sound up to this time, so that the file needs to hold back neither it nor the frames."""
        while self._written < until and (packet := next(self._packets, None)) is not None:
            self._written = (packet.pts or 0) * packet.time_base
            self._output.mux(packet)

    def _read(self, path: Path, source: InputContainer) -> Iterator[av.Packet]:
        time = Fraction(0)
        try:
            for packet in source.demux(streams=list(self._tracks)) if self._tracks else []:
                copy, time = self._tracks[packet.stream.index], (packet.pts or 0) * packet.time_base
                if copy in self._encoded:
                    for frame in packet.decode():
                        yield from copy.encode(frame)  # type: ignore[arg-type]
                elif packet.size:
                    packet.stream = copy
                    yield packet
        except av.FFmpegError as error:
            raise damaged(path, time) from error
        for copy in self._encoded:
            yield from copy.encode()
