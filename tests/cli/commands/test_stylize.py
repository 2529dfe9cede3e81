import hashlib
import json
import resource
import shlex
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mogao.cli.app import run
from mogao.media.provenance import read_record
from mogao.pipelines.files import paint_file, paint_folder
from mogao.pipelines.stylizer import Stylizer
from mogao.settings import Settings


def picture(name, seed=0):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    colours = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)
    Image.fromarray(colours).resize((64, 48), Image.BICUBIC).save(name)


def pixels(name):
    return np.asarray(Image.open(name), int)


def tree(folder="."):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["photo.png", "red.png", "blue.png", "in/a.jpg", "in/a.png", "in/sub/IMG_01.JPG"]):
        picture(name, seed)
    left = np.tile(np.arange(64) < 32, (48, 1))
    Image.fromarray(left).save("left.png")
    Image.fromarray(~left).save("right.png")
    Image.fromarray(left.T).save("tall.png")


@pytest.fixture
def stylize(capsys):
    """Run the command, check its exit status, and give the lines that it said."""

    def stylize(arguments, status=0):
        assert run(["stylize", *shlex.split(arguments)]) == status
        return capsys.readouterr().err.splitlines()

    return stylize


def test_every_control_means_what_it_does_in_python(stylize):
    controls = {"strength": 0.9, "color": 0.8, "hue": 0.7, "saturation": 0.6, "value": 0.5, "brush": 2, "size": 96}
    Path("out.png").write_text("replaced")
    stylize("photo.png -o out.png -s red.png " + " ".join(f"--{name} {value}" for name, value in controls.items()))
    paint_file("photo.png", "python.png", "red.png", **controls)
    assert pixels("out.png").shape == (72, 96, 3)
    assert np.array_equal(pixels("out.png"), pixels("python.png"))
    assert read_record("out.png")["settings"] == Settings(**controls).model_dump()


def test_the_record_holds_hashes_and_no_path(stylize):
    stylize("photo.png -o out.tif -s red.png --mask left.png --pyramid")
    record, stylizer = read_record("out.tif"), Stylizer()
    photo, mask = (hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in ("photo.png", "left.png"))
    assert (record["input"], record["weights"]) == (photo, stylizer.fingerprint)
    assert record["regions"] == [{"style": stylizer.style("red.png").fingerprint, "mask": mask}]
    assert ".png" not in json.dumps(record)


def test_each_mask_takes_its_own_style(stylize):
    stylize("photo.png -o both.png -s red.png --mask left.png -s blue.png --mask right.png")
    for name, side in ("red", np.s_[:, :32]), ("blue", np.s_[:, 32:]):
        stylize(f"photo.png -o one.png -s {name}.png")
        assert np.array_equal(pixels("both.png")[side], pixels("one.png")[side])


def test_styles_blend_by_weight(stylize):
    stylizer = Stylizer()
    blend = stylizer.blend([(stylizer.style("red.png"), 3), (stylizer.style("blue.png"), 1)])
    paint_file("photo.png", "python.png", blend, stylizer=stylizer)
    stylize("photo.png -o blend.png -s red.png -s blue.png --weights 3,1 --mask left.png --mask right.png")
    stylize("photo.png -o even.png -s red.png -s blue.png")
    assert np.array_equal(pixels("blend.png"), pixels("python.png"))
    assert not np.array_equal(pixels("blend.png"), pixels("even.png"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("photo.png -o out.png --strength 2", "strength should be less than or equal to 1"),
        ("photo.png -o out.png -s dunhaung", "dunhuang"),
        ("photo.png -o out.png -s red.png -s blue.png --weights 1", "one number for each --style"),
        ("photo.png -o out.png -s red.png -s blue.png --weights 1,nan", "one number for each --style"),
        ("photo.png -o out.png -s red.png -s blue.png --mask left.png", "give each mask a style"),
        ("photo.png -o out.png --mask tall.png", "tall.png: a mask of 48 × 64"),
        ("photo.png -o out.png --model missing.safetensors", "missing.safetensors"),
        ("photo.png -o out.png --model red.png", "red.png"),
        ("photo.png -o out.png --device abacus", "abacus"),
        ("photo.png -o out.jpg --size 70000", "JPEG holds at most"),
        ("photo.png -o out.png --size 900000", "over the limit"),
        ("photo.png -o out.doc", "must end in"),
        ("photo.png -o photo.png/out.png", "Not a directory"),
        ("photo.png -o ''", "-o needs"),
        ("photo.png -o .", "would overwrite the input"),
        ("photo.png -o red.png -s red.png", "would overwrite the input"),
        ("photo.png -o left.png --mask left.png", "would overwrite the input"),
        ("photo.png -o red.png --model red.png", "would overwrite the input"),
        ("in -o in --overwrite", "would overwrite the input"),
        ("photo.png -o out.png" + " --mask left.png" * 65, "65 masks are over the limit of 64"),
        ("missing -o out", "missing: No such file"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(stylize, arguments, cause):
    before = tree()
    (said,) = stylize(arguments, status=1)
    assert cause in said
    assert tree() == before


def test_a_folder_is_mirrored_and_its_failures_are_listed(stylize):
    for name in ".DS_Store", "._a.jpg", "Thumbs.db", "notes.txt", "empty.png":
        Path("in", name).touch()
    Path("in/cut.jpg").write_bytes(Path("in/a.jpg").read_bytes()[:-200])
    cut, empty, summary = stylize("in -o out", status=1)
    assert "in/cut.jpg: it is cut off" in cut
    assert "in/empty.png: the file is empty" in empty
    assert "3 painted, 0 up to date, 2 failed" in summary
    assert set(tree("out")) == {"a.jpg", "a.png", "sub/IMG_01.JPG"}
    for name in "a.png", "sub/IMG_01.JPG":
        seed = read_record(f"out/{name}")["settings"]["seed"]
        stylize(f"in/{name} -o alone/{name} --seed {seed}")
        assert np.array_equal(pixels(f"alone/{name}"), pixels(f"out/{name}"))


def test_an_output_is_skipped_only_when_all_that_made_it_is_the_same(stylize, monkeypatch):
    def painted(options=""):
        return int(stylize(f"in -o in/out -s red.png {options}")[-1].split()[1])

    assert [painted(), painted()] == [3, 0]
    Path("in/out/a.png").unlink()
    assert painted() == 1
    picture("red.png", seed=9)
    assert painted() == 3
    monkeypatch.setattr("mogao.media.provenance._TOOL", "Mogao 99")
    assert [painted(), painted("--overwrite"), painted("--hue 0.5"), painted("--hue 0.5 --mask left.png")] == [3] * 4
    assert len(tree("in/out")) == 3


def test_a_file_that_mogao_did_not_paint_is_left_alone(stylize):
    picture("out/a.jpg")
    precious = tree("out")["a.jpg"]
    assert "out/a.jpg exists and Mogao did not paint it" in stylize("in -o out", status=1)[0]
    assert tree("out")["a.jpg"] == precious
    stylize("in -o out --overwrite")
    assert read_record("out/a.jpg")


def test_an_interrupted_folder_holds_only_whole_pictures_and_is_taken_up_again():
    for number in range(12):
        picture(f"in/more/{number}.png", number)
    stylizer, shares = Stylizer(), []

    def interrupt(share):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        paint_folder("in", "out", stylizer=stylizer, progress=interrupt)
    done = tree("out")
    assert 0 < len(done) < 15
    assert all(pixels(Path("out", name)).shape == (48, 64, 3) for name in done)
    report = paint_folder("in", "out", stylizer=stylizer, progress=shares.append)
    assert (len(report.skipped), len(report.painted), report.failed) == (len(done), 15 - len(done), {})
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


@pytest.mark.parametrize("fault", ["Ctrl-C", "full disk"])
def test_a_run_that_stops_halfway_says_one_line_and_leaves_nothing(stylize, monkeypatch, fault):
    @contextmanager
    def progress(label):
        def advance(share):
            if share > 0.4 and fault == "Ctrl-C":
                raise KeyboardInterrupt
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))

        try:
            yield advance
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    stylize("photo.png -o out.tif")
    before, limits = tree(), resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr("mogao.media.vips.STRIP_PIXELS", 600 * 100)
    monkeypatch.setattr("mogao.cli.batch.progress", progress)
    said = stylize("photo.png -o out.tif --size 600 --pyramid", status=130 if fault == "Ctrl-C" else 1)
    assert said == ["mogao: interrupted" if fault == "Ctrl-C" else "mogao: error: cannot write out.tif: File too large"]
    assert tree() == before
