"""Clocks and sound. Each clip has a flash and a beep at one moment, and they must still meet in the output."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from mogao import MogaoError
from mogao.media.video.reading import open_video
from mogao.media.video.writing import write_video

FLASH = 0.4


@pytest.fixture
def film(tmp_path):
    def film(name, start=0, codec="libx264", sounds=("aac",), hertz=48_000, heard=1, rate=25, default=0, **options):
        """A second of pictures, and `heard` seconds of sound, on a clock that begins at `start`."""
        with av.open(tmp_path / name, "w", container_options=options) as file:
            video = file.add_stream(
                codec, rate, {"g": "8", "sc_threshold": "1000000000", "preset": "veryfast"}, width=64, height=48
            )
            tracks = [file.add_stream(sound, hertz, layout="mono", bit_rate=32_000) for sound in sounds]
            packets = []
            for i, track in enumerate(tracks):
                track.disposition = i == default
                time = np.arange(round(heard * hertz)) / hertz
                wave = 0.5 * np.sin(2 * np.pi * 440 * (i + 1) * time) * (abs(time - FLASH - 0.05) < 0.05)
                tone = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "flt", "mono")
                tone.sample_rate, tone.pts, tone.time_base = hertz, start * hertz, Fraction(1, hertz)
                packets += [*track.encode(tone), *track.encode()]
            for i in range(rate):
                pixels = np.random.default_rng(i).integers(0, 60, (48, 64, 3), np.uint8)
                frame = av.VideoFrame.from_ndarray(pixels + np.uint8(190 * (FLASH <= i / rate < 0.5)), "rgb24")
                frame.pts, frame.time_base = start * rate + i, Fraction(1, rate)
                packets += video.encode(frame)
            file.mux(sorted([*packets, *video.encode()], key=lambda packet: packet.dts * packet.time_base))
        return tmp_path / name

    return film


def joined(*paths):
    """As `cat` joins them."""
    output = paths[0].with_stem("joined")
    output.write_bytes(b"".join(path.read_bytes() for path in paths))
    return output


def copy(source, name="out.mp4"):
    video = open_video(source)
    write_video(source.with_name(name), video.frames(), video)
    return source.with_name(name)


def onsets(times, is_on):
    times = np.asarray(times)[is_on]
    return list(times[np.diff(times, prepend=-1) > 0.2])


def pictures(path):
    """The time of each frame, and of each flash."""
    with av.open(path) as file:
        frames = list(file.decode(video=0))
    times = [frame.time for frame in frames]
    return times, onsets(times, [frame.to_ndarray(format="gray").mean() > 128 for frame in frames])


def beeps(path):
    """As a player hears them that plays the samples straight through."""
    with av.open(path) as file:
        frames = list(file.decode(audio=0))
    wave = abs(np.hstack([frame.to_ndarray()[0] for frame in frames]))
    return onsets(frames[0].time + np.arange(len(wave)) / frames[0].rate, wave > 0.4 * wave.max())


def seconds(path):
    with av.open(path) as file:
        return file.duration / av.time_base


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [
        ("in.ts", "libx264", "aac"),
        ("in.ts", "mpeg2video", "mp2"),
        ("in.flv", "libx264", "aac"),
        ("in.flv", "flv", "libmp3lame"),
        ("in.wmv", "wmv2", "wmav2"),
        ("in.vob", "mpeg2video", "ac3"),
    ],
)
def test_older_formats_are_read(film, name, codec, sound):
    source = film(name, 1, codec, [sound], 44_100)
    output = copy(source)
    times, flashes = pictures(output)
    assert times == pytest.approx(np.arange(25) / 25, abs=0.002)
    assert np.subtract(beeps(output), flashes) == pytest.approx(
        np.subtract(beeps(source), pictures(source)[1]), abs=0.01
    )


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.parametrize("name", ["in.ts", "in.mkv", "in.mp4", "in.flv"])
def test_a_clock_that_starts_late_starts_at_0(film, name, suffix):
    output = copy(film(name, 3600), f"out{suffix}")
    times, flashes = pictures(output)
    assert (times[0], seconds(output)) == pytest.approx((0, 1), abs=0.04)
    assert [*flashes, *beeps(output)] == pytest.approx([FLASH] * 2, abs=0.01)


def test_reordered_frames_in_an_avi_come_at_even_times(tmp_path, noise):
    still = noise(48, 64, 3)
    with av.open(tmp_path / "in.avi", "w") as file:
        video = file.add_stream("libx264", 25, {"x264-params": "bframes=5:b-adapt=0"}, width=64, height=48)
        for i in range(20):
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.roll(still, i, 1), "rgb24")))
        file.mux(video.encode())
    times, _ = pictures(copy(tmp_path / "in.avi"))
    assert np.diff(times) == pytest.approx([0.04] * 19)


def test_a_frame_whose_time_repeats_does_not_delay_all_that_follow(tmp_path, noise):
    with av.open(tmp_path / "in.mkv", "w") as file:
        video = file.add_stream("mjpeg", 25, width=16, height=16, pix_fmt="yuvj420p")
        for time in 0, 1, 1, 2, 3, 4:
            (packet,) = video.encode(av.VideoFrame.from_ndarray(noise(16, 16, 3), "rgb24"))
            packet.pts = packet.dts = time
            file.mux(packet)
    assert pictures(copy(tmp_path / "in.mkv"))[0] == pytest.approx([0, 0.04, 0.06, 0.08, 0.12, 0.16])


def test_a_clock_may_wrap_round(film):
    times, _ = pictures(copy(film("in.ts", 2**33 // 90_000)))
    assert times == pytest.approx(np.arange(25) / 25)


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.parametrize(
    ("middle", "third_starts", "is_heard"),
    [
        ({}, 2, True),
        ({"start": 3600}, 2, True),
        ({"hertz": 32_000}, 2, True),
        ({"heard": 0.6}, 2, True),
        ({"heard": 1.5}, 2.515, True),  # AAC rounds the sound up to whole packets.
        ({"sounds": []}, 2, False),
    ],
)
def test_joined_clips_follow_one_another_with_their_sound_in_step(film, middle, third_starts, is_heard, suffix):
    usual = film("a.ts", 1)
    output = copy(joined(usual, film("b.ts", **{"start": 1} | middle), usual), f"out{suffix}")
    times, flashes = pictures(output)
    assert times == pytest.approx(np.add.outer([0, 1, third_starts], np.arange(25) / 25).ravel(), abs=0.01)
    assert beeps(output) == pytest.approx(flashes if is_heard else flashes[::2], abs=0.01)


@pytest.mark.parametrize("name", ["joined.mp4", "joined.mkv"])
def test_sound_that_overlaps_at_every_join_does_not_fall_behind(film, tmp_path, name):
    """FFmpeg's concat keeps the padding of each clip's sound, whose times then repeat."""
    film("a.mp4")
    (tmp_path / "list.txt").write_text("file a.mp4\n" * 6)
    with av.open(tmp_path / "list.txt", format="concat") as source, av.open(tmp_path / name, "w") as file:
        streams, latest = [file.add_stream_from_template(stream) for stream in source.streams], {}
        for packet in (packet for packet in source.demux() if packet.size):
            index = packet.stream.index
            packet.dts = latest[index] = max(packet.dts, latest.get(index, -(10**9)) + 1)
            packet.pts, packet.stream = max(packet.pts, packet.dts), streams[index]
            file.mux(packet)
    output = copy(tmp_path / name)
    assert len(beeps(output)) == 6
    assert beeps(output) == pytest.approx(pictures(output)[1], abs=0.02)


@pytest.mark.parametrize(("name", "options"), [("b.ts", {"mpegts_start_pid": "768"}), ("b.flv", {})])
def test_a_clip_that_cannot_be_followed_is_not_dropped_in_silence(film, name, options):
    with pytest.raises(MogaoError, match=r"joined with a video editor.* at 0:01\.0"):
        copy(joined(film(f"a{name[1:]}"), film(name, **options)))


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_recording_may_begin_between_key_frames(film, codec):
    source = film("in.ts", 1, codec)
    with av.open(source) as file:
        third = [packet.pos for packet in file.demux(video=0)][2]
    source.write_bytes(source.read_bytes()[third:])
    output = copy(source)
    times, flashes = pictures(output)
    assert 15 <= len(times) < 23
    assert beeps(output) == pytest.approx(flashes, abs=0.01)


@pytest.mark.parametrize(
    ("name", "codec", "sound"), [("in.ts", "libx264", "aac"), ("in.flv", "flv", "aac"), ("in.wmv", "wmv2", "wmav2")]
)
def test_a_cut_off_file_of_an_older_format_is_refused(film, name, codec, sound):
    source = film(name, 0, codec, [sound])
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 3 | 1])
    with pytest.raises(MogaoError, match="cut off or damaged at 0:00"):
        copy(source)


@pytest.mark.parametrize(
    ("name", "sound", "hertz"),
    [("in.mkv", "libmp3lame", 8000), ("in.mov", "pcm_mulaw", 8000), ("in.mkv", "ac3", 32_000)],
)
@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".webm"])
def test_any_sound_goes_into_any_container(film, name, sound, hertz, suffix):
    output = copy(film(name, 0, sounds=[sound], hertz=hertz), f"out{suffix}")
    assert beeps(output) == pytest.approx(pictures(output)[1], abs=0.01)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".webm"])
def test_the_default_track_stays_the_default(film, suffix):
    with av.open(copy(film("in.mkv", sounds=["aac", "flac"], default=1), f"out{suffix}")) as file:
        assert [track.disposition.value for track in file.streams.audio] == [0, 1]
        wave = np.hstack([frame.to_ndarray()[0] for frame in file.decode(audio=1)])
    assert np.abs(np.fft.rfft(wave, 48_000)).argmax() == pytest.approx(880, abs=5)


@pytest.mark.parametrize(("rate", "kept"), [(30, 30), (50, 50), (60, 40), (120, 50)])
def test_a_gif_has_no_delay_that_browsers_slow_down(film, rate, kept):
    output = copy(film("in.mp4", rate=rate, sounds=[]), "out.gif")
    with Image.open(output) as gif:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert (len(delays), min(delays) >= 20, sum(delays)) == (kept, True, 1000)
    assert pictures(output)[1] == pytest.approx([FLASH], abs=0.02)


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".gif"])
@pytest.mark.parametrize("delays", [[20] * 12 + [500] * 4 + [20], [40] * 5 + [2000], [1000, 30, 30]])
def test_a_variable_rate_keeps_its_length(tmp_path, noise, delays, suffix):
    still = noise(32, 32, 3)
    first, *others = (Image.fromarray(np.roll(still, i, 1)) for i in range(len(delays)))
    first.save(tmp_path / "in.gif", save_all=True, append_images=others, duration=delays)
    through_mp4 = copy(tmp_path / "in.gif", "in.mp4")
    assert seconds(copy(through_mp4, f"out{suffix}")) == pytest.approx(sum(delays) / 1000, abs=0.002)
