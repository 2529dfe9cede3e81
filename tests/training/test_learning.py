import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import mogao
from mogao.cli.app import run
from mogao.models.network import StyleParams
from mogao.styles.collection import collection_spec
from mogao.styles.style_file import load_style
from mogao.training import fine_tuning, learning

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def learn(data, capsys):
    return lambda *words: (run(["learn", *map(str, words)]), capsys.readouterr().err)


@pytest.fixture
def brief(monkeypatch, data):
    """Fine-tuning on small pictures, by a clock that moves a second each time that it is read."""
    (data / "practice").mkdir()
    for name in ("chelsea", "coffee", "china"):
        Image.open(SAMPLES / f"{name}.jpg").resize((256, 192)).save(data / f"practice/{name}.png", icc_profile=None)
    crops = [f"{role}.{key}" for role in ("content", "style") for key in ("batch=2", "sides=[128]")]
    changes = [*crops, "content.crop=64", "style.crop=32", "optimizer.ema=0.5", "schedule.warmup_steps=2"]
    monkeypatch.setattr(fine_tuning, "PRACTICE", data / "practice")
    monkeypatch.setattr(fine_tuning, "RECIPE_CHANGES", [*fine_tuning.RECIPE_CHANGES, *changes])
    monkeypatch.setattr(fine_tuning, "STYLE_SIDE", 128)
    clock = itertools.count()
    for module in (fine_tuning, learning):
        monkeypatch.setattr(module, "monotonic", lambda: next(clock))


def test_a_file_of_one_picture_paints_as_the_picture_does(learn, data):
    assert learn(data / "murals/0.png", "-o", data / "one.mogao")[0] == 0
    photo = np.array(Image.open(data / "photos/0.png"))
    by_file, by_picture = (mogao.stylize(photo, data / name, brush=4) for name in ("one.mogao", "murals/0.png"))
    assert np.abs(by_file - by_picture.astype(int)).mean() < 0.5  # the file's strokes are rounded to 8 bits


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


def test_fine_tuning_keeps_its_best_when_interrupted(brief, data, networks, monkeypatch):
    distances = iter([9, 8, 8, 5, 7])
    monkeypatch.setattr(fine_tuning, "fid", lambda ours, real: next(distances))
    monkeypatch.setattr(fine_tuning, "REVIEW_SECONDS", 0)
    flat = collection_spec([data / "murals/0.png"])._replace(params=StyleParams(0.5, 1.0, 0.0))
    monkeypatch.setattr(learning, "collection_spec", lambda paths: flat)
    output, kept = data / "s.mogao", {}

    def say(line):
        kept[line.partition(":")[0]] = output.read_bytes()
        if line.startswith("step 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mogao.learn(data / "murals/0.png", output, 60, networks=networks, say=say)
    assert output.read_bytes() == kept["step 1"] and len(set(kept.values())) == 3
    assert load_style(output).network.collections == ("learned",)
    assert Image.open(data / "s.mogao.preview.jpg").width > 0


def test_fine_tuning_ends_when_its_time_is_up(brief, learn, data, networks):
    status, errors = learn(data / "murals/0.png", "-o", data / "s.mogao", "--minutes", 1e-6, "--networks", networks)
    assert status == 0 and "step 1: distance" in errors and "step 2" not in errors
    assert mogao.stylize(data / "photos/0.png", data / "s.mogao", brush=4).size == (40, 36)


@pytest.mark.hub
def test_minutes_on_murals_start_flat_and_come_nearer(brief, data, monkeypatch):
    """By the distance alone, the grain of these walls is nearest to an oil painter's dabs."""
    (data / "walls").mkdir()
    rng = np.random.default_rng(0)
    for number in range(2):
        wall = Image.new("RGB", (256, 256), "#e3d0ad")
        for pigment in ["#c0583a", "#5a977e", "#f1e6cd", "#6d97ac", "#963c2c"] * 6:
            corner = rng.integers(-30, 226, 2)
            ImageDraw.Draw(wall).ellipse([*corner, *corner + rng.integers(20, 90, 2)], pigment, "#6b2b1d", 2)
        grain = rng.normal(0, 20, (64, 64, 1)).repeat(4, 0).repeat(4, 1)
        Image.fromarray((np.array(wall) + grain).clip(0, 255).astype(np.uint8)).save(data / f"walls/{number}.png")
    monkeypatch.setattr(fine_tuning, "REVIEW_SECONDS", 90)
    lines = []
    mogao.learn(data / "walls", data / "s.mogao", 1.5, say=lines.append)
    assert lines[1].startswith(("starting from murals", "starting from ukiyoe"))
    untrained, start, trained = map(float, re.findall(r"distance ([\d.]+)", " ".join(lines)))
    assert trained < 0.985 * start
    assert (load_style(data / "s.mogao").network is None) == (untrained < trained) == ("no nearer" in lines[-1])


def test_a_collection_of_one_flat_colour_leaves_the_picture_visible(learn, data):
    for i in range(2):
        Image.new("RGB", (30, 20), "teal").save(data / f"{i}.png")
    assert learn(data / "0.png", data / "1.png", "-o", data / "flat.mogao")[0] == 0
    assert mogao.stylize(np.array(Image.open(data / "photos/0.png")), data / "flat.mogao", brush=4)[..., 1].std() > 20
