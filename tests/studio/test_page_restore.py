"""The Restore tab: the mask that is shown is the one that is filled, saved and named in the command."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import mogao

SAMPLE = Path(mogao.__file__).parent / "studio" / "static" / "sample.jpg"


@pytest.fixture
def wall(server):
    image = Image.open(SAMPLE).resize((128, 96))
    ImageDraw.Draw(image).line([(10, 70), (40, 60), (70, 85), (120, 66)], "#d8c8a8", 3)
    image.save("wall.png")
    return np.array(image)


def saved(tab, kind):
    tab.select_option("#format", kind)
    return tab.settle().save()


def marked(tab):
    return tab.pixels("#veil")[..., 3] >= 128


def test_a_proposal_is_corrected_filled_and_saved(visit, wall, run_shown, monkeypatch):
    tab, restorer = visit(), mogao.Restorer(wall)
    tab.click("[role=tab][value=restore]")
    tab.choose("photo", "wall.png")
    assert tab.is_visible("#veil") and tab.is_visible("#before") and np.array_equal(marked(tab), restorer.find())
    tab.fill("[name=sensitivity]", "80")
    proposed, command = restorer.find(0.8), "mogao restore wall.png --sensitivity 0.8 -o wall-restored.tif"
    assert proposed.any() and np.array_equal(marked(tab), proposed) and tab.command == command
    assert np.array_equal(tab.pixels()[..., :3], Image.open(run_shown(command)))

    tab.fill("#brush-size", "75")
    (y, x), (top, left) = np.argwhere(proposed)[proposed.sum() // 2], np.argwhere(~proposed[8:, 8:])[0] + 8
    for ink, place in ("erase", (x / 128, y / 96)), ("paint", (left / 128, top / 96)):
        tab.pick(ink)
        tab.drag(place)
    tab.select_option("[name=fill]", "hatch")
    tab.fill("[name=author]", "-樊 'x'")
    losses = np.array(Image.open(saved(tab, "losses")).convert("1"))
    assert losses[top, left] and not losses[y, x] and np.array_equal(losses, marked(tab))
    filled = np.array(Image.open(saved(tab, "png")))
    assert np.array_equal(filled, tab.pixels()[..., :3]) and np.array_equal(filled[~losses], wall[~losses])
    assert (filled != wall)[losses].mean() > 0.5

    report = saved(tab, "html").read_text("utf-8")
    assert "樊" in report and "--sensitivity" not in tab.command
    shutil.unpack_archive(tab.save("#save-archive"), "elsewhere")
    monkeypatch.chdir("elsewhere")
    assert np.array_equal(filled, Image.open(run_shown(tab.command)))
    assert report == Path("wall-restored.html").read_text("utf-8")
    tab.reload()
    assert np.array_equal(marked(tab.settle()), losses)
    tab.key(*["Control+z"] * 7)
    assert tab.command == command and np.array_equal(marked(tab), proposed)


def test_a_mask_of_ones_own_replaces_the_proposal_and_is_refused_in_chinese(visit, wall):
    tab = visit(locale="zh-CN")
    tab.click("[role=tab][value=restore]")
    tab.choose("photo", "wall.png")
    tab.click("[name=find]")
    assert not marked(tab).any() and tab.is_disabled("#download") and tab.is_disabled("[name=sensitivity]")
    tab.drag((0.2, 0.5), (0.4, 0.5))
    assert "--mask wall-mask-" in tab.command and "find" not in tab.command
    tab.click("[name=find]")
    Image.new("L", (128, 96), 255).save("white.png")
    tab.choose("mask", "white.png")
    assert not tab.is_checked("[name=find]") and "整幅画面" in tab.notes[0] and tab.is_disabled("#copy")
