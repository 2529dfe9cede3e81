import shlex
import sys
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage
from skimage import data

import mogao
from mogao.cli.app import run

PHOTO, OTHER = data.coffee(), data.astronaut()[:192, :512]


@pytest.fixture(scope="module")
def stylizer():
    return mogao.Stylizer()


@pytest.fixture
def paint(stylizer):
    return lambda frames, **options: list(mogao.paint_frames(frames, stylizer=stylizer, **options))


@pytest.fixture
def stylize(capsys, tmp_path, monkeypatch):
    def stylize(arguments, status=0):
        assert run(["stylize", *shlex.split(arguments)]) == status
        return capsys.readouterr().err.splitlines()

    monkeypatch.chdir(tmp_path)
    return stylize


def pan(count, dx=5, dy=2):
    return [PHOTO[dy * i + 100 :, dx * i :][:192, :512] for i in range(count)]


def difference(a, b):
    return np.abs(a.astype(np.float32) - b).mean()


def sharpness(pixels):
    return ndimage.laplace(pixels.mean(2)).std()


def write(name, frames):
    with av.open(name, "w") as file:
        stream = file.add_stream("libx264", 25, {"crf": "12"}, width=frames[0].shape[1], height=frames[0].shape[0])
        for pixels in [*frames, None]:
            file.mux(stream.encode(None if pixels is None else av.VideoFrame.from_image(Image.fromarray(pixels))))


def read(name):
    with av.open(name) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]


@pytest.mark.parametrize(("dx", "dy"), [(3, 0), (5, 2)])
def test_the_paint_stays_on_a_panned_picture(stylize, dx, dy):
    write("in.mp4", pan(8, dx, dy))
    assert stylize("in.mp4 -o out.mp4") == []
    painted = read("out.mp4")
    assert len(painted) == 8
    assert np.mean([difference(a[dy:, dx:], b[: 192 - dy, : 512 - dx]) for a, b in pairwise(painted)]) <= 2


def test_the_paint_turns_and_zooms_with_the_camera(paint, stylizer):
    def moved(pixels, steps):
        turn = (0.99 + 0.01j) ** steps
        shift = (1 - turn) * complex(*pixels.shape[1::-1]) / 2
        matrix = turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag
        return np.array(Image.fromarray(pixels).transform(pixels.shape[1::-1], Image.AFFINE, matrix, Image.BICUBIC))

    def shimmer(before, now):
        return difference(moved(before, 1)[20:-20, 20:-20], now[20:-20, 20:-20])

    frames = [moved(PHOTO, i)[104:-104, 44:-44] for i in range(6)]
    assert shimmer(*paint(frames)[-2:]) < 0.5 * shimmer(*map(stylizer, frames[-2:]))


def test_a_late_frame_is_as_sharp_and_as_painted_as_it_is_alone(paint, stylizer):
    frames = [ndimage.shift(PHOTO[100:300], (0, -1.5 * i, 0), order=1)[:192, :512] for i in range(14)]
    steady, alone = paint(frames)[-1], stylizer(frames[-1])
    assert sharpness(steady) == pytest.approx(sharpness(alone), rel=0.15)
    assert difference(steady, frames[-1]) == pytest.approx(difference(alone, frames[-1]), rel=0.05)


@pytest.mark.parametrize("style", ["dunhuang", "vangogh"])
def test_the_fortieth_frame_of_a_still_equals_the_first(paint, style):
    first, *_, last = paint([PHOTO[100:196, 200:328]] * 40, style=style, brush=2)
    assert np.array_equal(first, last)


def test_frames_may_be_tensors(paint):
    frames = [frame[:64, :128] for frame in pan(2)]
    tensors = torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2)
    assert np.array_equal(torch.stack(paint(tensors)).permute(0, 2, 3, 1), paint(frames))


def test_a_cut_or_a_new_size_starts_afresh(paint, stylizer):
    frames = [*pan(3), OTHER, OTHER[:160]]
    painted = paint(frames)
    assert all(np.array_equal(painted[i], stylizer(frames[i])) for i in (0, 3, 4))


def test_something_bright_neither_pumps_the_colours_nor_leaves_a_trail(paint, stylizer):
    dark = pan(1)[0] // 2
    lit = dark.copy()
    lit[:, :160] = 255
    before, during, after = paint([dark, lit, dark])
    far, behind = np.s_[:, 260:], np.s_[:, :160]
    assert difference(during[far], before[far]) < min(1, 0.2 * difference(stylizer(lit)[far], before[far]))
    assert difference(during[behind], before[behind]) > 40
    assert difference(after[behind], before[behind]) < 1.5


def test_a_fade_from_black_does_not_keep_the_colours_of_black(paint, stylizer, monkeypatch):
    monkeypatch.setattr("mogao.pipelines.video.temporal._CUT", 0)  # Few frames stand for a slow fade.
    photo = pan(1)[0]
    faded = paint([(photo * share).astype(np.uint8) for share in (0, 0.05, 0.1, 1, 1)])[-1]
    assert difference(faded, stylizer(photo)) < 2


def test_frames_take_every_control_and_masks_as_pictures_do(paint, stylizer):
    frames, left = pan(2), np.tile(np.arange(512) < 200, (192, 1))
    regions = [(stylizer.blend([("dunhuang", 1), (OTHER, 2)]), left), (OTHER, np.roll(left, 200, 1))]
    controls = {"strength": 0.9, "color": 0.8, "hue": 0.7, "saturation": 0.6, "value": 0.5, "brush": 2}
    first, second = paint(frames, regions=regions, **controls)
    assert np.array_equal(first, stylizer.paint_regions(frames[0], regions, **controls))
    assert np.array_equal(second[:, 400:], frames[1][:, 400:])
    assert difference(first[2:, 5:190], second[:-2, :185]) < 2


def test_frames_are_painted_as_they_come_and_keep_their_kind(stylizer):
    source = iter([Image.fromarray(frame) for frame in pan(3)])
    assert next(mogao.paint_frames(source, stylizer=stylizer, size=64)).size == (64, 24)
    assert len(list(source)) == 2


def test_an_animated_gif_is_a_video_and_a_still_one_is_a_picture(stylize):
    first, *others = (Image.fromarray(frame[:24, :64]) for frame in pan(3))
    Path("in").mkdir()
    first.save("in/moving.gif", save_all=True, append_images=others, duration=80)
    first.save("in/still.gif")
    write("clip.mov", [frame[:24, :64] for frame in pan(2)])
    stylize("in/moving.gif -o out.gif")
    assert "3 painted" in stylize("in clip.mov -o out")[0]
    assert "3 up to date" in stylize("in clip.mov -o out")[0]
    names = "out.gif", "out/in/moving.gif.mp4", "out/in/still.gif.png", "out/clip.mov"
    assert [len(read(name)) for name in names] == [3, 3, 1, 2]


def test_progress_runs_to_the_end_and_ctrl_c_leaves_nothing(stylizer, tmp_path):
    source, shares = tmp_path / "in.mp4", []
    write(source, pan(4))

    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mogao.paint_file(source, tmp_path / "out.mp4", stylizer=stylizer, progress=interrupt)
    assert list(tmp_path.iterdir()) == [source]
    mogao.paint_file(source, tmp_path / "out.webm", stylizer=stylizer, progress=shares.append, size=128)
    assert shares == pytest.approx([0.25, 0.5, 0.75, 1])
    assert read(tmp_path / "out.webm")[0].shape == (48, 128, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o out.png", "a video's name must end in one of .mp4"),
        ("-o in.mp4", "would overwrite the input"),
        ("-o out.mp4 --size 9000", "over the limit for video"),
        ("-o out.mp4 --pyramid", "the input is a video"),
        ("in.mp4 -o out.mp4", "must be a folder"),
    ],
)
def test_a_mistake_gets_one_line(stylize, arguments, cause):
    write("in.mp4", pan(1))
    (said,) = stylize(f"in.mp4 {arguments}", status=1)
    assert cause in said
    assert list(Path().iterdir()) == [Path("in.mp4")]


def test_without_the_extra_one_line_says_how_to_install_it(stylize, monkeypatch):
    write("in.mp4", pan(1))
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.delitem(sys.modules, "mogao.media.video.reading", raising=False)
    (said,) = stylize("in.mp4 -o out.mp4", status=1)
    assert 'pip install ".[video]"' in said
