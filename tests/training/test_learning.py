import numpy as np
import pytest
from PIL import Image

import mogao
from mogao.cli.app import run
from mogao.styles.style_file import load_style
from mogao.training import fine_tuning as lesson
from mogao.training.recipe import load_recipe


@pytest.fixture
def learn(data, capsys):
    return lambda *words: (run(["learn", *map(str, words)]), capsys.readouterr().err)


@pytest.fixture
def brief(monkeypatch, data):
    """A lesson with small pictures, and a look after every step."""
    (data / "practice").mkdir()
    for i in range(3):
        Image.open(data / f"photos/{i}.png").save(data / f"practice/{i}.png")
    monkeypatch.setattr(lesson, "PRACTICE", data / "practice")
    small = [f"{role}.{key}" for role in ("content", "style") for key in ("batch=1", "crop=32", "sides=[32]")]
    monkeypatch.setattr(lesson, "load_recipe", lambda name: load_recipe(name, small))
    monkeypatch.setattr(lesson, "SIDE", 32)
    monkeypatch.setattr(lesson, "REVIEW", 0)


def test_a_file_of_one_picture_paints_as_the_picture_does(learn, data):
    assert learn(data / "murals/0.png", "-o", data / "one.mogao")[0] == 0
    photo = np.array(Image.open(data / "photos/0.png"))
    by_file, by_picture = (mogao.stylize(photo, data / name, brush=4) for name in ("one.mogao", "murals/0.png"))
    assert np.array_equal(by_file, by_picture)


def test_a_collection_gives_the_pigments_of_all_its_pictures_and_names_a_bad_one(learn, data):
    (data / "two").mkdir()
    for name in ("red", "blue"):
        Image.new("RGB", (30, 20), name).save(data / f"two/{name}.png")
    (data / "two/cut.png").write_bytes(b"")
    status, errors = learn(data / "two", "-o", data / "two.mogao")
    pigments = load_style(data / "two.mogao").palette.pigments.numpy()
    assert status == 0 and "cut.png" in errors
    assert all(np.abs(pigments - color).sum(1).min() < 0.05 for color in ([1, 0, 0], [0, 0, 1]))


@pytest.mark.parametrize(
    "given, output, more, reason",
    [
        ("nowhere", "s.mogao", [], "no picture or folder called"),
        ("empty", "s.mogao", [], "no pictures in"),
        ("old.mogao", "s.mogao", [], "old.mogao"),
        ("murals", "s.png", [], "would be taken for a picture"),
        ("murals", "old.mogao", [], "already exists"),
        ("old.mogao", "old.mogao", ["--overwrite"], "would overwrite the input"),
        ("murals", "s.mogao", ["--minutes", "nan"], "minutes must be 0 or more"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(given, output, more, reason, learn, data):
    (data / "empty").mkdir()
    (data / "old.mogao").write_text("mine")
    status, errors = learn(data / given, "-o", data / output, *more)
    assert status == 1 and errors.count("\n") == 1 and reason in errors
    assert (data / "old.mogao").read_text() == "mine" and not list(data.glob("s.*"))


def test_a_lesson_keeps_its_best_when_interrupted(brief, data, networks, monkeypatch):
    distances = iter([9, *[8] * 6, 5, 7])
    monkeypatch.setattr(lesson, "fid", lambda ours, real: next(distances))
    output, kept = data / "s.mogao", {}

    def say(line):
        kept[line.partition(":")[0]] = output.read_bytes()
        if line.startswith("step 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mogao.learn(data / "murals", output, 60, networks=networks, say=say)
    assert output.read_bytes() == kept["step 1"] and len(set(kept.values())) == 3
    assert load_style(output).network.collections == ("learned",)
    assert Image.open(data / "s.mogao.preview.jpg").width > 0


def test_a_lesson_ends_when_its_time_is_up(brief, learn, data, networks):
    status, errors = learn(data / "murals/0.png", "-o", data / "s.mogao", "--minutes", 1e-6, "--networks", networks)
    assert status == 0 and "step 1: distance" in errors and "step 2" not in errors
    assert mogao.stylize(data / "photos/0.png", data / "s.mogao", brush=4).size == (40, 36)


def test_a_collection_of_one_flat_colour_leaves_the_picture_visible(learn, data):
    for i in range(2):
        Image.new("RGB", (30, 20), "teal").save(data / f"{i}.png")
    assert learn(data / "0.png", data / "1.png", "-o", data / "flat.mogao")[0] == 0
    assert mogao.stylize(np.array(Image.open(data / "photos/0.png")), data / "flat.mogao", brush=4)[..., 1].std() > 20
