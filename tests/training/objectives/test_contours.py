import numpy as np
import pytest
import torch
from PIL import Image

from mogao import stylize
from mogao.color.filters import luma
from mogao.models.catalog import SHIPPED
from mogao.models.network import CLASSES
from mogao.models.weights import load_weights
from mogao.storage import file_hash
from mogao.training.recipe import load_recipe
from mogao.training.targets.face_marks import face_marks
from mogao.training.targets.faces import EYES, LANDMARKS, Face
from mogao.training.targets.labels import TEACHERS, Labels
from mogao.training.targets.masks import LOGIT_STEP
from mogao.training.targets.shapes import make_shapes
from mogao.training.targets.teacher import write_entry

RADIUS = np.hypot(*(np.indices((96, 96)) - 47.5))
SMALL = ["network.dims=[8,8,8]", "network.depths=[0,0,1]", "network.decoder_depths=[0,0,0]", "optimizer.ema=0"]
CROPS = ["content.sides=[96]", "content.crop=64", "content.batch=2", "schedule.warmup_steps=0", "every.log=20"]


def labelled(path, labels):
    """A shaded red disc on blue, and what the teachers would say of it."""
    shading = np.linspace(0.75, 1, 96)[None, :, None]
    Image.fromarray(np.uint8(np.where(RADIUS[..., None] < 30, (220, 70, 50) * shading, (90, 140, 220)))).save(path)
    entries = {
        "masks": {
            "logits": ((30 - RADIUS[None]).clip(-8, 8) / LOGIT_STEP).astype(np.int8),
            "scores": np.ones(1),
            "stabilities": np.ones(1),
        },
        "classes": {"features": np.ones((4, 4, 384), np.int8), "steps": np.ones(384, np.float32)},
        "faces": {"landmarks": np.zeros((0, LANDMARKS, 2)), "scores": np.zeros(0), "presences": np.zeros(0)},
    }
    for name, arrays in entries.items():
        write_entry(TEACHERS[name].entry(labels, file_hash(path)), arrays)
    return torch.from_numpy(np.array(Image.open(path))).permute(2, 0, 1)[None] / 255


def test_a_shaded_thing_becomes_one_flat_colour_inside_one_line(tmp_path, monkeypatch):
    photo, clothes = labelled(tmp_path / "a.png", tmp_path), np.eye(len(CLASSES))[CLASSES.index("clothes")]
    monkeypatch.setattr(Labels, "classes", lambda _, shape, masks: clothes[:, None, None] * np.ones(shape))
    made = make_shapes(photo, Labels(tmp_path / "a.png", tmp_path))
    line, inside = made.ridge[0, 0].numpy() > 0.6, RADIUS < 24
    assert np.abs(RADIUS[line] - 30).max() < 1.5 and line.sum() > 2 * np.pi * 30
    assert luma(made.color)[0, 0, inside].std() < 0.5 * luma(photo)[0, 0, inside].std()
    torch.testing.assert_close(made.color[0, :, 48, 48], photo[0, :, 48, 48], atol=0.2, rtol=0)


def test_no_eyes_are_drawn_through_sunglasses():
    marks = np.random.default_rng(0).uniform(0.6, 0.9, (LANDMARKS, 2))
    for eye, left in zip(EYES, (0.2, 0.6), strict=True):
        angles = np.linspace(0, 2 * np.pi, len(eye), endpoint=False)
        marks[eye] = np.stack([left + 0.1 - 0.1 * np.cos(angles), 0.2 + 0.03 * np.sin(angles)], 1)
    bare = torch.full([1, 3, 96, 96], 0.7)
    shaded = torch.where(torch.arange(96)[:, None] < 36, 0.1, bare)
    open_eyes, hidden = (face_marks(photo, [Face(marks, 1, 1)]).lines[..., :36, :] for photo in (bare, shaded))
    assert open_eyes.sum() > 20 and not hidden.any()


@pytest.mark.filterwarnings("default")
def test_the_recipe_learns_a_labelled_photo_and_names_one_without_labels(mogao, data):
    for path in sorted((data / "photos").iterdir())[1:]:
        labelled(path, data / "labels")
    options = [f"--set={change}" for change in (*SMALL, *CROPS, f"objective.labels={data}/labels")]
    status, out, errors = mogao("run", "--steps", 80, "--set=optimizer.lr=0.02", *options, recipe="contours")
    assert status == 0 and "0.png: run mogao label" in errors
    drawn = np.array(stylize(data / "photos/1.png", "line", model=data / "run", brush=256 / 96))[..., 0] < 160
    assert drawn.sum() > 100 and np.median(np.abs(RADIUS[drawn] - 30)) < 2, out


def test_a_missing_folder_of_labels_is_refused(mogao, data):
    status, _, errors = mogao("run", f"--set=objective.labels={data}/nothing", recipe="contours")
    assert status == 1 and "mogao label" in errors and not (data / "run").exists()


def test_the_shipped_weights_are_the_recipes_network():
    assert load_weights(SHIPPED.with_stem("dh-mamba-contours")).config == load_recipe("contours").network
