"""`mogao label` and the reader of its labels, with tiny teachers."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from mogao.cli.app import run
from mogao.evaluation.pretrained import standardized
from mogao.models.network import CLASSES
from mogao.training.targets.face_mesh import FaceMesh
from mogao.training.targets.labels import TEACHERS, Labels, MissingLabels
from mogao.training.targets.pretrained import resized
from mogao.training.targets.sam import SegmentAnything


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch, tiny_teachers):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(TEACHERS, "masks", SegmentAnything(prompts=16, min_score=-99, min_stability=0))
    shutil.copytree(tiny_teachers, "networks")
    Path("photos").mkdir()
    for seed in range(3):
        blotches = np.random.default_rng(seed).integers(256, size=(5, 5, 3), dtype=np.uint8)
        Image.fromarray(blotches).resize((56, 42)).save(f"photos/{seed}.png")


def label(words="", teachers="--teacher masks --teacher classes"):
    return run(f"label photos -o labels --networks networks {teachers} {words}".split())


def entries():
    return {path: path.stat().st_ino for path in Path("labels").rglob("*.npz")}


def test_labels_are_read_back_and_drawn(monkeypatch):
    import transformers

    across_the_middle = np.linspace([0.1, 0.5], [0.9, 0.5], 478)
    faces = {"landmarks": np.stack([across_the_middle] * 2), "scores": np.ones(2), "presences": np.array([0.1, 0.9])}
    monkeypatch.setattr(FaceMesh, "load", lambda *arguments: lambda photo: faces)
    assert label("--sheet sheet.png", teachers="") == 0
    labels = Labels("photos/0.png", "labels")
    assert labels.has() and len(labels.masks.scores) and labels.masks.logits.shape[1:] == (20, 28)
    assert [face.presence for face in labels.faces()] == [0.9]
    for masks in None, labels.masks:
        classes = labels.classes((30, 40), masks)
        assert classes.shape == (len(CLASSES), 30, 40) and np.allclose(classes.sum(0), 1, atol=1e-5)
    rgb = standardized(resized(np.array(Image.open("photos/0.png")), 672, 14))
    with torch.no_grad():
        expected = transformers.Dinov2Model.from_pretrained("networks/dinov2-small")(rgb).last_hidden_state[0, 1:]
    assert np.abs(labels.features - expected.numpy().reshape(6, 8, 384)).mean() < 0.05 * expected.std()
    assert Image.open("sheet.png").getpixel((198, 28 + 148)) == (255, 0, 0)


def test_a_second_run_makes_only_what_is_missing_or_damaged():
    assert label("--limit 2", "--teacher classes") == 0
    first = entries()
    assert len(first) == 2
    with pytest.raises(MissingLabels, match="no masks"):
        Labels("photos/0.png", "labels").masks.select()
    damaged, whole = first
    damaged.write_bytes(damaged.read_bytes()[:500])
    assert label() == 0
    assert len(entries()) == 6 and entries()[whole] == first[whole] and damaged.stat().st_size > 500


def test_labels_follow_a_photos_content_and_a_teachers_settings(monkeypatch):
    assert label() == 0
    first = entries()
    Path("photos/0.png").rename("photos/renamed.png")
    shutil.copy("photos/1.png", "photos/copy.png")
    assert label("--networks nowhere") == 0 and entries() == first
    Image.new("RGB", (20, 20)).save("photos/2.png")
    assert not Labels("photos/2.png", "labels").has(["classes"])
    monkeypatch.setitem(TEACHERS, "masks", SegmentAnything(prompts=32))
    labels = Labels("photos/renamed.png", "labels")
    assert labels.has(["classes"]) and not labels.has(["masks"])


def test_a_photo_stored_on_its_side_is_labelled_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open("photos/0.png").transpose(Image.Transpose.ROTATE_90).save("photos/side.png", exif=exif)
    assert label(teachers="--teacher classes") == 0
    np.testing.assert_array_equal(*(Labels(f"photos/{name}.png", "labels").features for name in ("0", "side")))


@pytest.mark.filterwarnings("default")
def test_bad_pictures_are_named_and_passed_over(capsys):
    Path("photos/empty.jpg").touch()
    Path("photos/text.jpg").write_text("not a picture")
    Image.new("RGB", (900, 2)).save("photos/strip.png")
    Image.new("L", (1, 1)).save("photos/dot.png")
    assert label("--sheet sheet.jpg") == 0
    said = capsys.readouterr().err
    assert all(name in said for name in ("empty.jpg", "text.jpg", "strip.png")) and len(entries()) == 2 * 4


def test_another_networks_weights_are_refused(capsys):
    shutil.copy("networks/sam-vit-base/model.safetensors", "networks/dinov2-small")
    assert label(teachers="--teacher classes") == 1
    assert "does not hold the weights" in capsys.readouterr().err and not entries()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--teacher sky", "no teacher called sky"),
        ("--sheet sheet.txt", "must end in"),
        ("--sheet photos/0.png", "among the photos"),
        ("networks", "no pictures in networks"),
        ("--networks nowhere", "hf download facebook/sam-vit-base"),
        ("--teacher faces", "pip install --no-deps mediapipe"),
        ("--teacher classes -o photos/0.png", "photos/0.png"),
    ],
)
def test_a_mistake_gets_one_line(words, cause, capsys):
    assert label(words, teachers="") == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line and not entries()
