"""One clock for a file's pictures and sound, which starts at 0 and runs on where clips were joined.

Each stream is cut into runs wherever its own clock jumps. A run of pictures is a clip. The runs of sound that lie in
the same part of the file are shifted with it, and so stay in step.
"""

import math
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.stream import Stream

from mogao.media.video.container import damaged, demux, opened, picture_stream

_TS_BLOCKS = 188, 192, 204
_PADDING_BYTES = 8192  # Camcorders pad a transport stream's end.
# The rest are in seconds.
_JUMP = 10  # In a format whose clock may jump, a longer pause is a join. FFmpeg's own tools draw the same line.
_REORDERED = 2  # How far a frame that is no key frame may lie before those stored ahead of it.
_OVERHANG = 0.15  # Sound that juts out of its clip by less is the encoder's padding.
_SLACK = 0.5  # How far a whole file may fall short of the length in its header, and sound may overlap at a join.


@dataclass
class _Run:
    """`count` packets in a row of one stream. Times are in seconds on the file's own clock, until `shift` is added."""

    first_byte: int
    last_byte: int
    end_byte: int = 0
    count: int = 0
    first_key: int | None = None
    times: "array[float]" = field(default_factory=lambda: array("d"))
    start: float = 0
    latest: float = 0
    end: float = 0
    shift: float = 0

    def add(self, packet: av.Packet) -> None:
        if packet.is_keyframe and self.first_key is None:
            self.first_key = self.count
            del self.times[:]
        self.count += 1
        self.last_byte = packet.pos or self.last_byte
        self.end_byte = self.last_byte + packet.size
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and not packet.is_discard:
            time, end = (float(ticks * packet.time_base) for ticks in (stamp, stamp + (packet.duration or 0)))
            if not self.times:
                self.start = self.latest = self.end = time
            self.start, self.latest, self.end = min(self.start, time), max(self.latest, time), max(self.end, end)
            self.times.append(time)

    def shifted(self, packet: av.Packet) -> av.Packet:
        ticks = round(self.shift / packet.time_base)
        packet.pts, packet.dts = (None if time is None else time + ticks for time in (packet.pts, packet.dts))
        return packet


@dataclass(frozen=True)
class Timeline:
    """`runs` holds those of each stream that has any packets, by its index.

    The last picture ends at `seconds`. `is_steady` says that no picture stays much longer than the others.
    """

    runs: dict[int, list[_Run]]
    seconds: float
    is_steady: bool

    def packets(self, stream: Stream) -> Iterator[Iterator[av.Packet]]:
        """Run by run, the packets of a stream that has just been opened, with their times on this clock."""
        assert isinstance(stream.container, InputContainer)
        packets = demux(stream.container, stream)
        for run in self.runs[stream.index]:
            # A recording may begin at any packet, and those before its first key frame cannot be decoded.
            yield map(run.shifted, islice(packets, run.first_key or 0, run.count))


def read_timeline(path: Path) -> Timeline:
    """Read every packet's time, decoding nothing. A file that cannot be read to its end is refused."""
    with opened(path) as container:
        index, runs = picture_stream(container, path).index, dict[int, list[_Run]]()
        try:
            _find_runs(container, runs)
            is_cut_off = not runs.get(index) or _is_cut_off(path, container, runs)
        except av.FFmpegError:
            is_cut_off = True
        clips = runs.get(index, [])
        _join(clips, [runs[track.index] for track in container.streams.audio if clips and track.index in runs])
        seconds = clips[-1].end + clips[-1].shift if clips else 0
        if is_cut_off:
            raise damaged(path, seconds)
        if _has_other_clips(path, container, runs, clips):
            raise damaged(path, seconds, "its clips must be joined with a video editor, as the first one's tracks end")
    steps = np.diff(np.sort(np.concatenate([np.add(clip.times, clip.shift) for clip in clips])))
    return Timeline(runs, seconds, not steps.size or steps.max() < 1.5 * np.median(steps))


def _may_jump(container: InputContainer) -> bool:
    return bool(container.format.flags & Flags.ts_discont.value)


def _find_runs(container: InputContainer, runs: dict[int, list[_Run]]) -> None:
    longest_pause = _JUMP if _may_jump(container) else math.inf
    for packet in demux(container):
        own = runs.setdefault(packet.stream_index, [_Run(packet.pos or 0, packet.pos or 0)])
        run = own[-1]
        if packet.pts is not None and not packet.is_discard and run.times:
            earliest = run.latest - (0 if packet.is_keyframe else _REORDERED)
            if not earliest <= float(packet.pts * packet.time_base) <= run.end + longest_pause:
                own.append(_Run(packet.pos or run.last_byte, run.last_byte))
        own[-1].add(packet)


def _is_cut_off(path: Path, container: InputContainer, runs: dict[int, list[_Run]]) -> bool:
    """Some demuxers take the end of a cut-off file for the video's."""
    size, every = path.stat().st_size, [run for own in runs.values() for run in own]
    if container.format.name == "gif":
        with path.open("rb") as file:
            file.seek(max(size - 64, 0))
            return b"\0;" not in file.read()
    if container.format.name == "mpegts":  # It states no length, but is made of blocks of one size.
        return all((size - max(run.last_byte for run in every)) % block for block in _TS_BLOCKS)
    start, length = ((time or 0) / av.time_base for time in (container.start_time, container.duration))
    end = start + length if length < start else length  # Some formats count the length from 0.
    return not _may_jump(container) and max(run.end for run in every) < end - _SLACK


def _has_other_clips(path: Path, container: InputContainer, runs: dict[int, list[_Run]], clips: list[_Run]) -> bool:
    """Whether files were joined byte by byte in a way that FFmpeg cannot follow, such as with other track numbers."""
    if container.format.name not in ("mpegts", "flv"):
        return False
    others = (runs[stream.index] for stream in container.streams.video if runs.get(stream.index, clips) is not clips)
    unread = path.stat().st_size - max(own[-1].end_byte for own in runs.values())
    return unread > path.stat().st_size / 10 + _PADDING_BYTES or any(
        own[0].first_byte > clips[-1].last_byte or own[-1].last_byte < clips[0].first_byte for own in others
    )


def _join(clips: list[_Run], tracks: list[list[_Run]]) -> None:
    """Set every run's shift."""
    firsts = [clip.first_byte for clip in clips]

    def home(run: _Run) -> int:
        return max(bisect_right(firsts, (run.first_byte + run.last_byte) / 2) - 1, 0)

    sounds: list[list[_Run]] = [[] for _ in clips]
    for run in (run for track in tracks for run in track):
        sounds[home(run)].append(run)
    clock = 0.0
    for i, clip in enumerate(clips):
        near = [run for run in sounds[i] if run.start < clip.end + _JUMP and run.end > clip.start - _JUMP]
        starts, ends = [run.start for run in near], [run.end for run in near]
        start = min([clip.start, *(time for time in starts if time < clip.start - _OVERHANG)])
        if i == 0:
            clip.shift = 0 if -_SLACK < min([clip.start, *starts]) <= 0 <= clip.start else -start
        elif any(run.start < clips[i - 1].end < clip.start < run.end for run in sounds[i - 1] + sounds[i]):
            clip.shift = clips[i - 1].shift  # Only the pictures paused.
        else:
            clip.shift = clock - start
        clock = clip.shift + max([clip.end, *(time for time in ends if time > clip.end + _OVERHANG)])
    for track in tracks:
        heard = -math.inf
        for run in track:
            clip = clips[home(run)]
            run.shift = clip.shift
            latest = max(heard, clip.end + clip.shift) + _JUMP
            if run is not track[0] and not heard - _SLACK <= run.start + run.shift <= latest:
                run.shift = max(heard, clip.start + clip.shift) - run.start  # Only the sound's clock jumped.
            heard = run.end + run.shift
