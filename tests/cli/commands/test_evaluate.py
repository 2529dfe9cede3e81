import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mogao
from mogao.cli.app import run
from mogao.evaluation import scoring
from mogao.evaluation.judge import Judge

hub = pytest.mark.hub


@pytest.fixture(scope="module")
def one_judge():
    return cache(Judge)


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch, one_judge):
    """The copies match the photos in natural order only."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "Judge", one_judge)
    names = {"photos": ["2", "10"], "copies": ["a", "b"], "swapped": ["b", "a"], "murals": ["<i>$size"], "empty": []}
    for folder, stems in names.items():
        Path(folder).mkdir()
        for seed, stem in enumerate(stems, 5 * (folder == "murals")):
            blotches = np.random.default_rng(seed).integers(256, size=(5, 5, 3), dtype=np.uint8)
            Image.fromarray(blotches).resize((60, 45)).save(f"{folder}/{stem}.png")


def evaluate(words):
    return run(["evaluate", "--style", "murals", "--size", "32", *words.split()])


@hub
def test_outputs_equal_to_the_content_score_zero_and_json_is_all_that_is_printed(capsys):
    assert evaluate("--content photos --outputs copies --json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["lpips"], scores["cfsd"], scores["artfid"]) == (0, 0, 1 + scores["fid"])
    assert scores["fid"] > 1 and np.isfinite(scores["kid"])
    assert scores["samples"] == {"outputs": 2, "pairs": 2, "styles": 1, "real": 3}
    assert "inception_v3" in scores["networks"]["fid"] and "vgg16" in scores["networks"]["cfsd"]


@hub
def test_pairing_changes_the_distances_and_leaves_fid_alone():
    shares = []
    paired = mogao.evaluate("photos", "murals", "swapped", size=32, progress=shares.append)
    unpaired = mogao.evaluate(None, "murals", "copies", size=32)
    assert paired.lpips > 0.1 and paired.cfsd > 0
    assert paired.artfid == (1 + paired.fid) * (1 + paired.lpips)
    assert (unpaired.fid, unpaired.kid) == pytest.approx((paired.fid, paired.kid))
    assert unpaired.artfid is unpaired.lpips is unpaired.cfsd is None
    assert shares == sorted(shares) and shares[-1] == 1


@hub
def test_the_shipped_model_is_scored_with_a_report(capsys, monkeypatch):
    monkeypatch.setattr(scoring, "_SENSITIVITY_PAIRS", 1)
    assert evaluate("--content photos --json --report out/report.html") == 0
    scores, page = json.loads(capsys.readouterr().out), Path("out/report.html").read_text()
    assert scores["lpips"] > 0.01
    assert (np.diag(scores["sensitivity"]["controls"]["normalized"]) >= [0.942, 0.980, 0.969]).all()
    assert (np.sum(scores["sensitivity"]["branches"]["raw"], 1) > 0).all()
    assert [page.count(f"<{tag}") for tag in ("img", "svg", "polyline", "table")] == [6, 3, 9, 2]
    assert "&lt;i&gt;$size.png" in page and "<i>" not in page and "http" not in page


@hub
def test_one_style_is_scored_against_a_collection_as_its_files_would_be(capsys, monkeypatch):
    monkeypatch.setattr(scoring, "_SENSITIVITY_PAIRS", 1)
    for photo, output in [("2", "a"), ("10", "b")]:
        small = Image.open(f"photos/{photo}.png").resize((32, 32))
        small.save(f"photos/{photo}.png")
        mogao.stylize(small, "earth-red").save(f"copies/{output}.png")
    printed = []
    for words in ("--paint-as earth-red", "--outputs copies"):
        assert evaluate(f"--content photos {words}") == 0
        printed.append(capsys.readouterr().out.splitlines()[:5])
    assert printed[0] == printed[1]
    assert [line.split()[0] for line in printed[0]] == ["ArtFID", "FID", "KID", "LPIPS", "CFSD"]


@hub
def test_a_subset_of_the_pairs_keeps_each_photo_with_its_own_style_and_output():
    for folder in ("photos", "copies"):
        for name in ("x", "y"):
            Image.new("RGB", (40, 40), "red").save(f"{folder}/{name}.png")
    sheet = mogao.evaluate("photos", "copies", "copies", size=32, pairs=2).sheet
    names = [[pair[role][0] for role in ("content", "style", "output")] for pair in sheet]
    assert names == [["2.png", "a.png", "a.png"], ["x.png", "x.png", "x.png"]]


@pytest.mark.filterwarnings("default")
def test_an_output_of_another_shape_is_named(capsys):
    Image.new("RGB", (45, 45)).save("copies/b.png")
    evaluate("--content photos --outputs copies --networks empty")
    assert "b.png, differ in shape" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "name a folder of content"),
        ("--content missing", "there is no folder missing"),
        ("--content empty", "no pictures in empty"),
        ("--content murals", "at least 2 pictures"),
        ("--content photos --outputs murals", "photos has 2 pictures and murals has 1"),
        ("--content photos --outputs copies --model x", "not both"),
        ("--content photos --size 5000", "size must be from 32 to 1024"),
        ("--content photos --pairs 0", "pairs must be at least 2"),
        ("--content photos --paint-as nothing", "no style or file called nothing"),
        ("--content photos --report photos/2.png", "must end in .html"),
        ("--outputs copies --device abacus", "no device called abacus"),
        ("--outputs copies --networks empty", "vgg16.safetensors does not exist"),
        ("--outputs .", "cannot read notes.jpg"),
    ],
)
def test_a_mistake_is_one_line(capsys, words, cause):
    Path("notes.jpg").write_text("not a picture")
    assert evaluate(f"{words} --json") == 1
    printed = capsys.readouterr()
    assert not printed.out and cause in printed.err and printed.err.count("\n") == 1
