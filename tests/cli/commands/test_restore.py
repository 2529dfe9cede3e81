import shlex
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mogao.cli.app import run
from mogao.storage import file_hash

pytestmark = pytest.mark.filterwarnings("default")


def pixels(name):
    return np.asarray(Image.open(name))


def tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def restore(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    photo = np.array(Image.open(files("mogao") / "assets/practice/coffee.jpg").resize((64, 48)))
    lost = abs(np.arange(64) - 30 - np.random.default_rng(0).normal(0, 1, (48, 1)).cumsum(0)) < 2
    Image.fromarray(photo).save("intact.png")
    photo[lost] = 235, 225, 205
    Path("scans").mkdir()
    for name in "wall.png", "scans/飞天 [1].png":
        Image.fromarray(photo).save(name)
    for name, mask in ("lost.png", lost), ("tall.png", lost.T), ("white.png", lost | True):
        Image.fromarray(mask).save(name)
    return lambda line: (run(["restore", *shlex.split(line)]), capsys.readouterr().err.splitlines())


def test_a_saved_mask_gives_the_same_picture_and_corrections_are_not_lost(restore):
    assert restore("wall.png -o found.png --save-mask mask.png")[0] == 0
    assert restore("wall.png -o given.png --mask mask.png")[0] == 0
    changed = (pixels("found.png") != pixels("wall.png")).any(2)
    assert (pixels("found.png") == pixels("given.png")).all() and changed.any()
    assert pixels("mask.png")[changed].all()
    assert restore("wall.png -o found.png --save-mask mask.png --sensitivity 0.7")[0] == 0
    Image.open("lost.png").save("mask.png")
    before = tree()
    status, (said,) = restore("wall.png -o found.png --save-mask mask.png")
    assert status == 1 and "corrections by hand" in said and tree() == before
    assert restore("wall.png -o found.png --save-mask mask.png --overwrite")[0] == 0


def test_the_report_names_its_sources_and_a_second_run_skips_what_is_done(restore, tmp_path):
    line = f"wall.png -o out/ --mask {tmp_path}/lost.png -r intact.png --report r.html --save-mask m.png --author 常"
    assert "1 filled" in restore(line)[1][-1]
    page = Path("r.html").read_text("utf-8")
    for name in "wall.png", "lost.png", "intact.png":
        assert f"{name}<td><code>{file_hash(name)}" in page
    assert "常" in page and str(tmp_path) not in page
    assert "1 up to date" in restore(line)[1][-1]
    assert "1 filled" in restore(f"{line} --fill neutral")[1][-1]


def test_a_folder_is_mirrored_and_a_lossy_format_is_mentioned(restore):
    Path("scans/empty.jpg").touch()
    status, said = restore("scans -o out --mask lost.png --fill hatch")
    assert status == 1 and "1 filled, 0 up to date, 1 failed" in said[-1] and Path("out/飞天 [1].png").exists()
    status, (said,) = restore("wall.png -o out.jpg --mask lost.png --fill neutral")
    assert status == 0 and "JPEG alters intact pixels" in said


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("wall.png -o o.png --mask tall.png", "has not the shape"),
        ("wall.png -o o.png --mask white.png", "white.png: this mask is white all over"),
        ("wall.png -o lost.png --mask lost.png", "would overwrite the input"),
        ("wall.png -o o.png --mask lost.png --save-mask lost.png", "would overwrite the input"),
        ("wall.png -o o.png --save-mask o.png", "cannot both be written"),
        ("wall.png -o o.png --save-mask m.jpg", "must end in .png"),
        ("wall.png -o o.png --mask lost.png --sensitivity 0.3", "takes no --mask"),
        ("wall.png -o o.png --sensitivity 3", "from 0 to 1"),
        ("wall.png -o o.png --fill gold", "gold"),
        ("wall.png -o o.png --model none.safetensors", "none.safetensors: no such weights"),
        ("scans -o out --report r.html", "take one picture"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(restore, line, cause):
    before = tree()
    status, (said,) = restore(line)
    assert status and cause in said and tree() == before
