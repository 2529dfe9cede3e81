"""Clips as people really have them, built with PyAV, read and written by Mogao, and checked with PyAV again."""

import resource
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from mogao import MogaoError
from mogao.media.video.reading import open_video
from mogao.media.video.writing import read_record, write_video

TICK = Fraction(1, 1000)
SUFFIXES = [".mp4", ".mov", ".webm", ".gif"]


@pytest.fixture
def clip(tmp_path, scene):
    def clip(name="in.mp4", frames=None, times=None, sound=None, matrix=None, codec="libx264", space="ITU709", **tags):
        frames = [np.roll(scene, 2 * i, 1) for i in range(len(times or range(8)))] if frames is None else frames
        times = times or range(0, 40 * len(frames), 40)
        options = {"movflags": "+faststart"} if name.endswith("mp4") else {}
        with av.open(f"file:{tmp_path / name}", "w", container_options=options) as file:
            file.metadata.update(copyright="© Owner", location="+40.04+094.80/")
            video = file.add_stream(codec, 25, {"crf": "8", "preset": "veryfast"}, time_base=TICK)
            video.cctx.height, video.cctx.width = frames[0].shape[:2]
            for tag, value in ({"pix_fmt": "yuv444p", "colorspace": 1, "color_range": 1} | tags).items():
                setattr(video.codec_context, tag, value)
            if matrix:
                video.set_display_rotation(*matrix)
            if sound:
                track = file.add_stream(sound, 48_000, layout="mono")
                wave = 0.5 * np.sin(2 * np.pi * 440 * np.arange(48 * (times[-1] + 40)) / 48_000)
                tone = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "flt", "mono")
                tone.sample_rate, tone.pts = 48_000, 0
                file.mux([*track.encode(tone), *track.encode()])
            for pixels, time in zip(frames, times, strict=True):
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.dtype == np.uint8 else "rgb48le")
                frame = frame.reformat(
                    format=video.cctx.pix_fmt, dst_colorspace=space, dst_color_range=video.cctx.color_range
                )
                frame.pts, frame.time_base = time, TICK
                file.mux(video.encode(frame))
            file.mux(video.encode())
        return tmp_path / name

    return clip


def copy(source, name="out.mp4", **options):
    video = open_video(source)
    write_video(source.with_name(name), video.frames(), video, **options)
    return source.with_name(name)


def decoded(path):
    with av.open(f"file:{path}") as file:
        return list(file.decode(video=0))


def first(path):
    return next(open_video(path).frames()).pixels.astype(int)


def rgb(frame):
    return frame.to_ndarray(format="rgb24").astype(int)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_frames_and_their_uneven_times_are_kept(clip, suffix):
    times = [0, 30, 70, 100, 400, 420, 1000, 1040]
    source = clip(times=times)
    frames = decoded(copy(source, f"out{suffix}"))
    assert [frame.pts * frame.time_base for frame in frames] == [time * TICK for time in times]
    assert all(np.abs(rgb(a) - rgb(b)).mean() < 4 for a, b in zip(frames, decoded(source), strict=True))


@pytest.mark.parametrize("suffix", SUFFIXES[:3])
def test_the_output_is_what_browsers_play_and_its_tags_are_right(clip, suffix):
    colour = np.full((32, 32, 3), (200, 40, 90), np.uint8)
    output = copy(clip(frames=[colour] * 2, space="ITU601", colorspace=6, color_range=2), f"out{suffix}")
    with av.open(output) as file:
        codec, frame = file.streams.video[0].codec_context, next(file.decode(video=0))
        assert (codec.name, codec.pix_fmt) == ("vp9" if suffix == ".webm" else "h264", "yuv420p")
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
    luma = colour[0, 0] @ [0.2126, 0.7152, 0.0722] / 255
    expected = 16 + 219 * luma, 128 + 224 * (90 / 255 - luma) / 1.8556, 128 + 224 * (200 / 255 - luma) / 1.5748
    assert [bytes(plane)[0] for plane in frame.planes] == pytest.approx(expected, abs=1.5)
    assert suffix == ".webm" or output.read_bytes().index(b"moov") < output.read_bytes().index(b"mdat")


@pytest.mark.parametrize(
    ("width", "height", "space"),
    [(16, 480, "ITU601"), (1024, 576, "ITU601"), (16, 720, "ITU709"), (1280, 536, "ITU709")],
)
def test_untagged_colours_are_read_as_players_read_them(clip, width, height, space):
    colour = np.full((height, width, 3), (200, 40, 90), np.uint8)
    assert np.abs(first(clip(frames=[colour], space=space, colorspace=2)) - colour).max() <= 2


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_odd_size_is_kept_or_grows_by_a_pixel_with_a_warning(clip, scene, suffix, recwarn):
    pixels, grows = np.array(Image.fromarray(scene).resize((641, 339))), suffix in (".mp4", ".mov")
    written = rgb(decoded(copy(clip(frames=[pixels]), f"out{suffix}"))[0])
    assert written.shape == (339 + grows, 641 + grows, 3)
    assert np.abs(written[:339, :641] - pixels).mean() < 4
    assert ["642 × 340" in str(each.message) for each in recwarn] == [True] * grows


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_turned_clip_comes_out_upright(clip, scene, turns, mirrored):
    (frame,) = decoded(copy(clip(frames=[scene], matrix=(90 * turns, mirrored))))
    assert frame.rotation == 0
    assert np.abs(rgb(frame) - np.rot90(scene, turns)[:, :: -1 if mirrored else 1]).mean() < 4


@pytest.mark.parametrize(("turn", "shape"), [(0, Fraction(4, 3)), (90, Fraction(3, 4))])
def test_oblong_pixels_keep_their_shape(clip, turn, shape):
    with av.open(copy(clip(matrix=(turn,), sample_aspect_ratio=Fraction(4, 3)))) as file:
        assert file.streams.video[0].sample_aspect_ratio == shape


@pytest.mark.parametrize("suffix", [".webm", ".gif"])
@pytest.mark.parametrize(("shape", "size"), [(Fraction(4, 3), (120, 60)), (Fraction(2, 3), (90, 90))])
def test_oblong_pixels_become_square_where_their_shape_cannot_be_stated(clip, scene, shape, size, suffix):
    output = copy(clip(frames=[scene], sample_aspect_ratio=shape), f"out{suffix}")
    assert open_video(output).pixel_shape == 1
    assert np.abs(rgb(decoded(output)[0]) - np.array(Image.fromarray(scene).resize(size))).mean() < 4


@pytest.mark.parametrize(
    ("size", "pixel_shape", "covered"),
    [((48, 64), 1, (36, 48)), ((128, 48), 1, (64, 24)), ((64, 48), 2, (64, 24)), ((32, 48), 2, (64, 48))],
)
def test_a_clip_that_changes_shape_is_fitted_and_not_stretched(clip, size, pixel_shape, covered):
    def white(width, height, shape):
        frames = [np.full((height, width, 3), 255, np.uint8)] * 6
        return clip("part.ts", frames, sample_aspect_ratio=Fraction(shape)).read_bytes()

    source = clip("in.ts")
    source.write_bytes(white(64, 48, 1) + white(*size, pixel_shape) + white(64, 48, 1))
    lit = [rgb(frame)[..., 1] > 128 for frame in decoded(copy(source))]
    assert [(each[24].sum(), each[:, 32].sum()) for each in lit] == [(64, 48)] * 6 + [covered] * 6 + [(64, 48)] * 6
    assert np.array_equal(lit[6], lit[6][::-1, ::-1])


@pytest.mark.parametrize(
    ("name", "codec", "tags"),
    [
        ("in.mp4", "libx264", {"options": {"flags": "+ildct", "crf": "8"}}),
        ("in.mp4", "libx264", {"options": {"flags": "+ildct", "crf": "8"}, "color_range": 2}),
        ("in.mkv", "mpeg4", {"options": {"flags": "+ildct", "qmax": "2"}, "pix_fmt": "yuv420p"}),
        ("in.mov", "v210", {"field_order": 2, "pix_fmt": "yuv422p10le"}),
        ("in.mov", "v210", {"field_order": 3, "pix_fmt": "yuv422p10le"}),
    ],
)
def test_interlaced_video_is_not_combed(clip, name, codec, tags):
    """A bar moves by six pixels from one field to the next."""
    frames = np.full((6, 48, 96, 3), 30, np.uint8)
    for field in range(12):
        frames[field // 2, (field + (tags.get("field_order") == 3)) % 2 :: 2, 6 * field : 6 * field + 20] = 220
    found = list(open_video(clip(name, list(frames), codec=codec, **tags)).frames())
    assert np.abs(first(clip("progressive.mp4", list(frames))) - frames[0]).mean() < 2
    assert len(found) == 6
    for frame in found:
        inner = frame.pixels[4:-4, :, 1].astype(int)
        assert np.abs(np.diff(inner, axis=0)).mean() < 1.5
        assert np.percentile(inner, [30, 90]) == pytest.approx([30, 220], abs=3)


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_a_webm_keeps_its_alpha_and_shows_no_hidden_colour(tmp_path, codec):
    pixels = np.full((32, 64, 4), (0, 0, 255, 255), np.uint8)
    pixels[:, 32:] = 255, 0, 0, 0
    with av.open(tmp_path / "in.webm", "w") as file:
        stream = file.add_stream(codec, 25, {"auto-alt-ref": "0"}, width=64, height=32, pix_fmt="yuva420p")
        for _ in range(3):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgba")))
        file.mux(stream.encode())
    for name in "out.webm", "out.gif":
        assert np.abs(first(copy(tmp_path / "in.webm", name))[..., 3] - pixels[..., 3]).max() <= 3
    flat = rgb(decoded(copy(tmp_path / "in.webm"))[2])
    assert np.abs(flat[:, [8, 56]] - [(0, 0, 255), (255, 255, 255)]).max() <= 5


def test_10_bits_match_their_8_bit_twin(clip):
    assert np.abs(first(clip("deep.mp4", pix_fmt="yuv444p10le")) - first(clip())).mean() < 1


def hlg(nits):
    light = nits / 1000 * (nits @ [0.2627, 0.6780, 0.0593] / 1000)[:, None] ** (-0.2 / 1.2)
    return np.where(light < 1 / 12, np.sqrt(3 * light), 0.17883277 * np.log(abs(12 * light - 0.28466892)) + 0.55991073)


def pq(nits):
    light = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * light) / (1 + 18.6875 * light)) ** 78.84375


@pytest.mark.parametrize(("encode", "transfer"), [(hlg, 18), (pq, 16)])
def test_hdr_is_neither_washed_out_nor_clipped(clip, encode, transfer):
    ordinary = np.array([[20, 20, 20], [128, 128, 128], [185, 60, 50], [50, 160, 70], [60, 90, 180], [185, 140, 115]])
    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = np.vstack([203 * (ordinary / 255) ** 2.4 @ to_2020.T, [[203] * 3, [400] * 3, [1000] * 3]])
    bars = (65535 * encode(nits))[None].repeat(16, 0).repeat(16, 1).astype(np.uint16)
    tags = {"pix_fmt": "yuv420p10le", "colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    found = first(clip(frames=[bars], space="BT2020", **tags))[8, 8::16]
    assert np.abs(found[:6] - ordinary).max() <= 5
    assert 220 < found[6, 1] < found[7, 1] < found[8, 1]


@pytest.mark.parametrize(
    ("source", "codec", "output", "written"),
    [
        ("in.mp4", "aac", "out.mp4", "aac"),
        ("in.mov", "pcm_s16le", "out.mov", "pcm_s16le"),
        ("in.mkv", "libopus", "out.webm", "opus"),
        ("in.mkv", "libmp3lame", "out.mp4", "mp3"),
        ("in.mov", "pcm_s16le", "out.mp4", "aac"),
        ("in.mp4", "aac", "out.webm", "opus"),
    ],
)
def test_sound_is_copied_where_it_can_be_and_encoded_where_not(clip, source, codec, output, written):
    def sound(path):
        with av.open(path) as file:
            packets = list(file.demux(audio=0))
            frames = [frame for packet in packets for frame in packet.decode()]
            name = file.streams.audio[0].codec_context.codec.canonical_name
            return name, b"".join(map(bytes, packets)), np.hstack([frame.to_ndarray()[0] for frame in frames])

    source = clip(source, sound=codec)
    (name, data, wave), (old_name, old_data, _) = sound(copy(source, output)), sound(source)
    assert name == written
    assert data == old_data or name != old_name
    assert len(wave) / 48_000 == pytest.approx(0.32, abs=0.04)
    assert np.abs(np.fft.rfft(wave, 48_000)).argmax() == pytest.approx(440, abs=2)


def test_a_gif_says_that_it_has_no_sound(clip):
    with pytest.warns(UserWarning, match="GIF holds no sound"):
        copy(clip(sound="aac"), "out.gif")


def test_a_gif_keeps_its_transparency_and_other_formats_put_it_on_white(tmp_path, scene):
    alphas = [np.broadcast_to(np.arange(90) // 30 != i, (60, 90)) * np.uint8(255) for i in range(3)]
    one, *others = (Image.fromarray(np.dstack([scene, alpha])) for alpha in alphas)
    one.save(tmp_path / "in.gif", save_all=True, append_images=others, duration=[50, 120, 300], disposal=2)
    with Image.open(copy(tmp_path / "in.gif", "out.gif")) as gif:
        frames = [(np.array(each.convert("RGBA")), each.info["duration"]) for each in ImageSequence.Iterator(gif)]
    assert [duration for _, duration in frames] == [50, 120, 300]
    assert all(np.array_equal(pixels[..., 3], alpha) for (pixels, _), alpha in zip(frames, alphas, strict=True))
    assert rgb(decoded(copy(tmp_path / "in.gif"))[1])[:, 36:54].min() > 245


@pytest.mark.parametrize("suffix", SUFFIXES[:3])
def test_the_record_and_the_copyright_are_kept_and_the_place_is_dropped(clip, suffix):
    source = clip("飞天 [1]: %d.mov")
    output = copy(source, f"a:b%d{suffix}", record={"tool": "Mogao"})
    assert (read_record(source), read_record(output)) == (None, {"tool": "Mogao"})
    assert [b"+40.04" in path.read_bytes() for path in (source, output)] == [True, False]
    assert "© Owner".encode() in output.read_bytes()


@pytest.mark.parametrize(("name", "fault"), [("in.mp4", "cut"), ("in.mkv", "cut"), ("in.mp4", "hole")])
def test_damage_is_named_with_its_time(clip, noise, name, fault):
    source = clip(name, frames=list(noise(50, 32, 32, 3)))
    data = source.read_bytes()
    half = len(data) // 2
    source.write_bytes(data[:half] + (b"" if fault == "cut" else bytes(5000) + data[half + 5000 :]))
    with pytest.raises(MogaoError, match=rf"{name}: it is cut off or damaged at 0:0(0\.[789]|1\.0)"):
        copy(source)
    assert list(source.parent.iterdir()) == [source]


def test_a_clip_trimmed_without_encoding_is_not_damaged(clip):
    options = {"x264-params": "open-gop=1:keyint=12:scenecut=0:b-adapt=0"}
    whole = clip(times=range(0, 1200, 40), options=options)
    with av.open(whole) as source, av.open(whole.with_name("trimmed.mp4"), "w") as output:
        stream, packets = output.add_stream_from_template(source.streams[0]), list(source.demux())[:-1]
        for packet in packets[[i for i, each in enumerate(packets) if each.is_keyframe][1] :]:
            packet.stream = stream
            output.mux(packet)
    assert len(decoded(copy(whole.with_name("trimmed.mp4")))) == 18


def test_a_gif_without_durations_is_not_taken_for_its_first_frame(tmp_path, scene):
    Image.fromarray(scene).save(tmp_path / "in.gif", save_all=True, append_images=[Image.fromarray(~scene)])
    with pytest.raises(MogaoError, match="frames have no duration"):
        open_video(tmp_path / "in.gif")


def test_a_cut_off_gif_is_named(clip):
    gif = copy(clip(), "in.gif")
    gif.write_bytes(gif.read_bytes()[:-500])
    with pytest.raises(MogaoError, match=r"in\.gif: it is cut off or damaged at 0:00\.[23]"):
        copy(gif)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "the file is empty"), (b"words", "not a video"), (b"ffconcat version 1.0\nfile in.mp4\n", "not a video")],
)
def test_what_is_not_a_video_is_named(clip, content, cause):
    path = clip().with_name("bad.mp4")
    path.write_bytes(content)
    with pytest.raises(MogaoError, match=rf"bad\.mp4: .*{cause}"):
        open_video(path)


def test_the_same_frames_give_the_same_file(clip):
    source = clip()
    assert len({copy(source).read_bytes() for _ in range(20)}) == 1


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("fault", ["Ctrl-C", "full disk", "nearly enough disk"])
def test_an_unfinished_video_leaves_nothing(clip, suffix, fault):
    video = open_video(clip())
    output, threads = copy(video.path, f"out{suffix}"), threading.active_count()
    earlier, limits = output.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)

    def frames():
        yield from video.frames()
        if fault == "Ctrl-C":
            raise KeyboardInterrupt

    room = {"Ctrl-C": limits[0], "full disk": len(earlier) // 2, "nearly enough disk": len(earlier) - 1}[fault]
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(KeyboardInterrupt if fault == "Ctrl-C" else MogaoError):
            write_video(output, frames(), video)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (output.read_bytes(), threading.active_count()) == (earlier, threads)
    assert set(output.parent.iterdir()) == {video.path, output}
