"""The mask, the pins, the zoom and the controls."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pydantic import Field

from mogao.settings import Settings
from mogao.studio import requests
from mogao.studio.work import Stylize
from mogao.styles.catalog import STYLES


def saved_mask(tab):
    return np.array(Image.open(tab.save("#save-mask")), int)


def test_a_mask_is_as_wide_and_soft_as_its_labels_say_and_works_either_way(visit, picture, each_browser):
    tab = visit()
    tab.choose("photo", picture("photo.png", size=(200, 120)))
    tab.pick("mask")
    tab.fill("#brush-size", "88")
    width = int(tab.get_attribute("#brush-size", "aria-valuetext").removesuffix(" px"))
    tab.fill("#brush-softness", "0")
    tab.drag((0.25, 0.5))
    tab.fill("#brush-softness", "80")
    tab.drag((0.75, 0.5))
    not_here = saved_mask(tab)
    hard, soft = not_here[60, :100], not_here[60, 100:]
    assert (hard < 128).sum() == pytest.approx(width, abs=2) and ((hard > 0) & (hard < 255)).sum() <= 2
    assert soft.min() == 0 and ((soft > 0) & (soft < 255)).sum() > width / 2
    assert np.abs(255 - tab.pixels("#veil")[..., 3] - not_here).max() <= 2
    tab.pick("onlyHere")
    assert np.abs(saved_mask(tab) + not_here - 255).max() <= 1


def test_a_mask_is_loaded_as_it_is_and_can_be_painted_on(visit, picture):
    tab = visit()
    tab.choose("photo", picture("photo.png"))
    tab.pick("mask")
    tab.choose("mask", picture("tall.png", size=(9, 90)))
    assert "tall.png" in tab.notes[0] and "--mask" not in tab.command
    tab.choose("mask", picture("fine.png", 1, size=(288, 192), mode="L"))
    loaded = np.array(Image.open("fine.png"), int)
    assert "--mask fine.png" in tab.command and np.array_equal(saved_mask(tab), loaded)
    tab.fill("#brush-size", "85")
    tab.drag((0.2, 0.5))
    tab.pick("erase")
    tab.drag((0.8, 0.5))
    painted = saved_mask(tab)
    assert painted[96, 58] == 255 and painted[96, 230] == 0 and np.array_equal(painted[:40], loaded[:40])
    assert np.abs(tab.pixels("#veil")[..., 3] - painted[1::3, 1::3]).mean() < 2


def test_a_pin_shows_its_place_codes_and_effect_and_a_second_click_selects_it(visit, server, each_browser):
    wall = np.full((64, 96, 3), (90, 64, 52), np.uint8)
    wall[:, 48:] = 60, 110, 100
    wall[32, :48] = 255  # a crack, right under the pin
    Image.fromarray(wall).save("wall.png")
    tab = visit()
    tab.click("[role=tab][value=recolor]")
    tab.choose("photo", "wall.png")
    tab.pick("pin")
    tab.drag((0.25, 0.505))
    tab.fill("#pins [type=text][name=was]", "B8452A")
    assert tab.is_visible("#after") and tab.is_hidden("#before")
    assert np.abs(tab.pixels()[10, 10, :3] - (0xB8, 0x45, 0x2A)).max() < 10
    server.stop()  # A pin waits for it.
    tab.drag((0.75, 0.5))
    assert tab.locator(".marker").count() == 2 and tab.is_disabled("#download")
    server.start()
    expect(tab.locator("#command")).to_contain_text("--pin 5a4034=b8452a --pin 3c6e64=3c6e64")

    tab.settle().drag((0.255, 0.5))
    box = tab.locator(".marker.selected").bounding_box()
    assert (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) == pytest.approx(tab.point(0.25, 0.505), abs=2)
    assert tab.locator(".marker").count() == 2 and tab.inner_text(".selected code") == "#5a4034 → #b8452a"
    tab.drag((0.25, 0.505), (0.8, 0.2))
    assert "two ways" in tab.notes[0]
    tab.key("Control+z")
    assert "--pin 5a4034=b8452a" in tab.command and not tab.notes
    tab.key("Delete")
    assert "5a4034" not in tab.command and "3c6e64" in tab.command


def test_zooming_shows_the_files_own_pixels_and_tools_follow_it(visit, picture):
    tab = visit()
    tab.choose("photo", picture("photo.png", size=(1600, 200)))
    tab.fill("[name=brush]", "16")
    fitted, held = tab.locator("#frame").bounding_box(), tab.point(0.7, 0.5)
    tab.mouse.move(*held)
    tab.focus("#stage")
    tab.key(*"+++++")
    assert tab.locator("#frame").bounding_box()["width"] == pytest.approx(fitted["width"] * 1.5**5, abs=1)
    assert tab.point(0.7, 0.5) == pytest.approx(held, abs=8)
    tab.pick("move")
    tab.drag((0.7, 0.5), (0.68, 0.5))
    assert tab.point(0.72, 0.5) == pytest.approx(held, abs=8)

    left, top = tab.eval_on_selector("#after-detail", "({style}) => [style.left, style.top].map(parseFloat)")
    detail = tab.pixels("#after-detail")[..., :3]
    part = np.array(Image.open(tab.save()))[round(top * 2) :, round(left * 16) :]
    assert tab.is_visible("#after-detail") and np.array_equal(detail, part[: len(detail), : detail.shape[1]])

    tab.pick("mask")
    tab.fill("#brush-size", "30")
    tab.drag((0.71, 0.4))
    assert np.argwhere(saved_mask(tab) < 128).mean(0) == pytest.approx((80, 1136), abs=2)
    tab.click("#fit")
    assert tab.locator("#frame").bounding_box() == fitted


def test_two_fingers_zoom_and_leave_no_stroke(visit, picture):
    tab = visit((390, 720), has_touch=True)
    tab.choose("photo", picture("photo.png"))
    tab.pick("mask")
    (x, y), width = tab.point(0.5, 0.5), tab.locator("#frame").bounding_box()["width"]
    devtools = tab.context.new_cdp_session(tab.page)
    for kind, offsets in ("Start", [-30]), ("Start", [-30, 30]), ("Move", [-60, 60]), ("End", []):
        fingers = [{"x": x + offset, "y": y, "id": number} for number, offset in enumerate(offsets)]
        devtools.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert tab.settle().locator("#frame").bounding_box()["width"] == pytest.approx(2 * width, abs=2)
    assert "--mask" not in tab.command


def test_the_folded_controls_reach_the_command_and_the_download(visit, picture, run_shown):
    tab = visit()
    tab.choose("photo", picture("photo.png"))
    visible = tab.locator("#controls [name]:visible").evaluate_all("all => all.map(one => one.name)")
    assert visible == ["strength", "color", "line", "wear"]
    assert int(tab.input_value("[name=wear]")) == pytest.approx(100 * STYLES["dunhuang"]["wear"], abs=1)
    for name, value in {"line": "50", "wear": "20", "seed": "7", "size": "2cm", "dpi": "100"}.items():
        tab.fill(f"[name={name}]", value)
    tab.key("Enter")
    assert "--line 2.0 --wear 0.2 --seed 7 --size 2cm --dpi 100 " in tab.command
    assert tab.text_content("#pixels") == "79 × 53 · 20 × 13 mm"
    tab.select_option("[name=paper]", "A6")
    assert "--paper A6" in tab.settle().command and not tab.input_value("[name=size]")
    tab.key("Control+z")
    assert "--size 2cm" in tab.command and "--paper" not in tab.command

    tab.fill("[name=palette]", "red")
    tab.key("Enter")
    assert "colours in hex" in tab.notes[0] and tab.is_disabled("#copy")
    tab.fill("[name=palette]", "1d1d1b c0392b, #f4ecd8")
    tab.select_option("[name=ground]", "auto")
    tab.key("Enter")
    assert "--ground auto" in tab.command and ["no person was found" in note for note in tab.notes] == [True]
    tab.select_option("[name=ground]", "color")
    tab.fill("#controls [type=color]:visible", "#204080")
    tab.click("[name=halo]")
    assert "--palette '#1d1d1b,#c0392b,#f4ecd8' --ground '#204080' --halo" in tab.command
    assert np.array_equal(Image.open(tab.save()), Image.open(run_shown(tab.command)))
    tab.click("#reset")
    assert "dunhuang -o" in tab.command and not tab.input_value("[name=palette]") and not tab.notes


class MoreSettings(Settings):
    frame: str | None = Field(default=None, description="The colour of the frame.")
    gilded: bool = False
    line_width: float = Field(default=1, ge=0, le=4, description="How wide a line is.")
    soot: float | None = Field(default=None, ge=0, le=1)
    cave: int = Field(default=0, ge=0)
    wall: Literal["north", "south"] | None = None
    inks: tuple[str, ...] = ()


def test_a_new_field_of_the_settings_is_a_control_with_no_other_edit(visit, picture, monkeypatch):
    monkeypatch.setitem(requests.SETTINGS, "stylize", MoreSettings)
    preview = Stylize.preview
    monkeypatch.setattr(Stylize, "preview", lambda work: preview(replace(work, settings=Settings())))
    tab = visit(locale="zh-CN")
    tab.choose("photo", picture("photo.png"))
    names = tab.eval_on_selector_all("#controls [name]", "all => all.map(one => one.name)")
    assert sorted(names) == sorted(MoreSettings.model_fields)
    row = tab.locator(".control:has([name=line_width])")
    assert row.get_attribute("title") == "How wide a line is." and row.inner_text().startswith("Line width")
    tab.fill("#controls [type=color]:visible", "#a03020")
    tab.click("[name=gilded]")
    tab.select_option("[name=wall]", "north")
    for name, value in {"line_width": "50", "soot": "1", "cave": "7", "inks": "#112233, #445566"}.items():
        tab.fill(f"[name={name}]", value)
    tab.key("Enter")
    expected = "--frame '#a03020' --gilded --line-width 2.0 --soot 0.0 --cave 7 --wall north --inks '#112233,#445566'"
    assert expected in tab.command
