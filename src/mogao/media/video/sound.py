"""Carrying a video's sound into another file."""

import heapq
import io
import math
import warnings
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, groupby, islice, pairwise

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from mogao.media.formats import VideoFormat
from mogao.media.video.container import damaged, opened
from mogao.media.video.reading import Video

_RATE = 48_000
_LAYOUTS = {1: "mono", 6: "5.1", 8: "7.1"}
_IN_STEP = 0.02  # Seconds by which sound may stray from its times. Less goes unnoticed, and may be only jitter.
_RAGGED_PACKETS = 3  # A recording may begin or end inside a packet, so this many at either end may be undecodable.


class Sound:
    """Every track of `source`: copied if it runs unbroken and the output's format takes it, and else encoded again."""

    def __init__(self, video: Video, source: InputContainer, output: OutputContainer, kind: VideoFormat) -> None:
        self._output = output
        tracks = []
        for track in source.streams.audio:
            if track.index not in video.timeline.runs:
                continue
            if not kind.sound_encoder or track.codec_context is None:
                reason = "Mogao cannot decode it" if kind.sound_encoder else f"{kind.name} holds no sound"
                warnings.warn(f"{video.path}: a sound track is left out, as {reason}", stacklevel=2)
                continue
            if _fits(video, track, kind) and _is_unbroken(video, track.index):
                copy = output.add_stream_from_template(track)
                tracks.append(_copied(video, track.index, copy))
            else:
                layout = _LAYOUTS.get(track.cctx.channels, "stereo")
                copy = output.add_stream(kind.sound_encoder, _RATE, layout=layout)  # type: ignore[assignment]
                copy.cctx.bit_rate = 96_000 * copy.cctx.channels
                tracks.append(_encoded(video, track.index, copy))
            copy.metadata["language"], copy.disposition = track.language or "und", track.disposition
        self._written: Fraction | float = -math.inf
        self._packets = heapq.merge(*tracks, key=_time)

    def write(self, until: Fraction | float) -> None:
        """Write the sound up to this time, so that the file needs to hold back neither it nor the frames."""
        while self._written < until and (packet := next(self._packets, None)) is not None:
            self._written = _time(packet)
            self._output.mux(packet)


def _time(packet: av.Packet) -> Fraction:
    return (packet.pts or 0) * packet.time_base


def _runs(video: Video, index: int) -> Iterator[Iterator[av.Packet]]:
    with opened(video.path) as source:
        yield from video.timeline.packets(source.streams[index])


def _fits(video: Video, track: av.AudioStream, kind: VideoFormat) -> bool:
    """Only the muxer knows all that it refuses of a codec that it takes, such as MP3 at 8 kHz, so it is tried."""
    if not track.codec_context.codec.canonical_name.startswith(kind.sounds):
        return False
    try:
        with av.open(io.BytesIO(), "w", kind.muxer) as trial:
            trial.mux(list(islice(_copied(video, track.index, trial.add_stream_from_template(track)), 10)))
    except (av.FFmpegError, ValueError):
        return False
    return True


def _is_unbroken(video: Video, index: int) -> bool:
    """Whether a track keeps one format, and keeps to its own times if a player plays it straight through."""
    if len(video.timeline.runs[index]) > 1:
        return False
    trims = 0
    for early, late in pairwise(chain.from_iterable(_runs(video, index))):
        trims += late.has_sidedata("skip_samples")  # A trim at each join, which few containers can hold.
        if early.dts is None or late.dts is None or early.dts >= late.dts or trims > 1:
            return False
    clock = None
    for stretch in _stretches(video, index):
        if clock is not None:
            return False
        for frame in stretch:
            clock = (frame.time or 0) if clock is None else clock
            if abs(_lateness(frame, clock)) > _IN_STEP:
                return False
            clock += frame.samples / frame.rate
    return True


def _lateness(frame: av.AudioFrame, clock: float) -> float:
    return 0 if frame.time is None else frame.time - clock


def _copied(video: Video, index: int, copy: av.AudioStream) -> Iterator[av.Packet]:
    for packet in chain.from_iterable(_runs(video, index)):
        packet.stream = copy
        yield packet


def _stretches(video: Video, index: int) -> Iterator[Iterator[av.AudioFrame]]:
    """A track's frames, cut at each join and at each change of format."""
    for run in _runs(video, index):
        for _, alike in groupby(_decoded(video, run), lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
            yield alike


def _decoded(video: Video, run: Iterator[av.Packet]) -> Iterator[av.AudioFrame]:
    failure = None
    for number, packet in enumerate(run):
        if failure and number >= failure[0] + _RAGGED_PACKETS:
            raise damaged(video.path, failure[1], "its sound is damaged")
        try:
            yield from packet.decode()
        except av.FFmpegError:
            if number >= _RAGGED_PACKETS:
                failure = failure or (number, _time(packet))


def _encoded(video: Video, index: int, copy: av.AudioStream) -> Iterator[av.Packet]:
    count = 0
    for samples in _placed(_stretches(video, index), copy.cctx.layout):
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", copy.cctx.layout.name)
        frame.sample_rate, frame.pts, frame.time_base = _RATE, count, Fraction(1, _RATE)
        count += frame.samples
        yield from copy.encode(frame)
    yield from copy.encode()


def _placed(stretches: Iterator[Iterator[av.AudioFrame]], layout: av.AudioLayout) -> Iterator[np.ndarray]:
    """Float32 [channels, samples] from time 0 on, with silence in each gap, and without what overlaps."""
    clock, owed = 0.0, 0  # Samples are owed as silence, or if fewer than none, are to be left out.
    for stretch in stretches:
        resampler, tolerance = av.AudioResampler("fltp", layout, _RATE), 0.0
        for frame in chain(stretch, [None]):
            if frame is not None:
                if abs(late := _lateness(frame, clock)) > tolerance:
                    clock, owed = clock + late, owed + round(late * _RATE)
                clock, tolerance = clock + frame.samples / frame.rate, _IN_STEP
            while owed > 0:
                yield np.zeros((layout.nb_channels, min(owed, _RATE)), np.float32)
                owed -= min(owed, _RATE)
            for resampled in resampler.resample(frame):
                if resampled.samples > -owed:
                    yield resampled.to_ndarray()[:, -owed:]
                owed = min(owed + resampled.samples, 0)
