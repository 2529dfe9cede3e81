import json
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mogao
from mogao.cli.app import run
from mogao.evaluation import scoring
from mogao.evaluation.metric_networks import MetricNetworks

hub = pytest.mark.hub


@pytest.fixture(scope="module")
def one_scorer():
    return cache(MetricNetworks)


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch, one_scorer):
    """The copies match the photos in natural order only."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "MetricNetworks", one_scorer)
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
    assert scores["ssim"] == pytest.approx(1) and scores["gram"] is None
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
    assert unpaired.artfid is unpaired.lpips is unpaired.cfsd is unpaired.ssim is unpaired.gram is None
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
        printed.append(capsys.readouterr().out.splitlines()[:7])
    assert printed[0] == printed[1]
    assert [line[:8].strip() for line in printed[0]] == ["ArtFID", "FID", "KID", "LPIPS", "CFSD", "SSIM", ""]


@hub
def test_a_subset_of_the_pairs_keeps_each_photo_with_its_own_style_and_output():
    for folder in ("photos", "copies"):
        for name in ("x", "y"):
            Image.new("RGB", (40, 40), "red").save(f"{folder}/{name}.png")
    sheet = mogao.evaluate("photos", "copies", "copies", size=32, pairs=2).sheet
    names = [[pair[role][0] for role in ("content", "style", "output")] for pair in sheet]
    assert names == [["2.png", "a.png", "a.png"], ["x.png", "x.png", "x.png"]]


@hub
def test_all_pairs_paints_every_photo_in_every_style(monkeypatch):
    monkeypatch.setattr(scoring, "_SENSITIVITY_PAIRS", 1)
    result = mogao.evaluate("photos", "copies", size=32, all_pairs=True)
    names = [(pair["content"][0], pair["style"][0]) for pair in result.sheet]
    assert names == [("2.png", "a.png"), ("2.png", "b.png"), ("10.png", "a.png"), ("10.png", "b.png")]
    assert result.samples["pairs"] == 4 and result.gram > 0
    for pair in result.sheet:
        photo, style, output = (pair[role][1] for role in ("content", "style", "output"))
        np.testing.assert_array_equal(output, mogao.stylize(photo, style))


@hub
def test_with_published_weights_the_styles_themselves_score_zero(capsys, hub_networks):
    """The outputs are named as StyleID names them, which sorts them in another order than their photos."""
    (hub_networks / "inception_v3.safetensors").rename(hub_networks / "pt_inception.safetensors")
    for old, new in (("2", "cat"), ("10", "cat_big")):
        Path(f"photos/{old}.png").rename(f"photos/{new}.png")
        for style in "ab":
            shutil.copy(f"swapped/{style}.png", f"empty/{new}_stylized_{style}.png")
    words = "--content photos --style swapped --outputs empty --networks networks --fid-network pt_inception --json"
    assert evaluate(words) == 1 and "add --all-pairs" in capsys.readouterr().err
    assert evaluate(f"{words} --all-pairs") == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["fid"] < 1e-6 and scores["gram"] == 0 and scores["lpips"] > 0.1
    assert "pt_inception" in scores["networks"]["fid"]


@pytest.mark.filterwarnings("default")
def test_asking_for_more_pairs_than_there_are_is_not_passed_over(capsys):
    evaluate("--content photos --style copies --pairs 800 --networks empty")
    warning = capsys.readouterr().err.splitlines()[0]
    assert "scoring 2 pairs, since there are not 800; --all-pairs" in warning and warning.endswith("makes 4")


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
        ("--outputs copies --networks empty", "empty has no weights for vgg16"),
        ("--outputs copies --all-pairs", "name a folder of content to pair"),
        ("--content photos --all-pairs --paint-as dunhuang", "in every style or in one"),
        ("--content photos --all-pairs --outputs murals", "make 2 pairs, and murals has 1"),
        ("--outputs copies --lpips-network vgg19", "choose from vgg16, alexnet"),
        ("--outputs copies --fid-network art_inception", "size must be from 75"),
        ("--outputs copies --fid-network pt_inception", "at least 2 style pictures"),
        ("--outputs .", "cannot read notes.jpg"),
    ],
)
def test_a_mistake_is_one_line(capsys, words, cause):
    Path("notes.jpg").write_text("not a picture")
    assert evaluate(f"{words} --json") == 1
    printed = capsys.readouterr()
    assert not printed.out and cause in printed.err and printed.err.count("\n") == 1
