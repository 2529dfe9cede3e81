"""What the page shows is what it saves, and what its command makes."""

import os
import shutil
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image
from playwright.sync_api import expect


def read(path):
    return pyvips.Image.new_from_file(str(path)).numpy()


def test_a_download_straight_after_a_stroke_is_repeated_by_the_command(visit, picture, run_shown, each_browser):
    tab, name = visit(), "<b>飞天 'x' $(y).png"
    tab.choose("photo", picture(name))
    tab.choose("shelf", picture("<i>mural.png", 1))
    assert tab.pictures == [name] and not tab.locator("b, i").count()
    tab.pick("mask")
    tab.fill("#brush-size", "90")
    tab.drag((0.4, 0.5), (0.6, 0.5), settle=False)
    download = read(tab.save())
    kept = (download == read(name)).all(2)
    assert kept[30:34, 40:56].all() and not kept[:, :20].any()
    assert np.abs(tab.settle().pixels()[..., :3] - download).mean() < 2
    shutil.copy(tab.save("#save-mask"), ".")
    assert np.array_equal(download, read(run_shown(tab.command)))


def test_a_mask_painted_while_the_server_is_down_is_in_the_file(visit, server, picture):
    tab = visit()
    tab.choose("photo", picture("photo.png"))
    Path("photo.png").rename("renamed.png")
    tab.pick("mask")
    tab.fill("#brush-size", "90")
    server.stop()
    tab.drag((0.4, 0.5), (0.6, 0.5))
    expect(tab.locator("#after")).to_have_css("opacity", "0.35")
    assert "does not answer" in tab.notes[0] and tab.is_disabled("#copy")
    tab.page.click("#download")
    expect(tab.locator("#notes")).to_contain_text("Nothing was saved")
    server.start()
    expect(tab.locator("#after")).to_have_css("opacity", "1")
    assert (read(tab.save()) == read("renamed.png"))[30:34, 40:56].all() and not tab.notes


def test_a_second_mask_is_not_mistaken_for_the_first_when_the_browser_renames(
    visit, browser, browser_name, picture, run_shown, monkeypatch, request, each_browser
):
    context = None
    if browser_name == "chromium":  # It renames only with a profile of its own, and when left to itself.
        home = browser.downloads.parent
        options = {"executable_path": shutil.which("chromium"), "env": os.environ | {"HOME": str(home)}}
        context = browser.browser_type.launch_persistent_context(home / "profile", args=["--disable-gpu"], **options)
        request.addfinalizer(context.close)
        context.new_cdp_session(context.pages[0]).send("Browser.setDownloadBehavior", {"behavior": "default"})
    tab = visit(context=context)
    tab.choose("photo", picture(browser.downloads / "twice.png"))
    tab.pick("mask")
    for place in (0.3, 0.3), (0.7, 0.7):
        tab.drag(place)
        tab.save_to_folder("#save-mask")
        latest = tab.save_to_folder("#download")
    assert latest.name.replace(" ", "") == "twice-dunhuang(1).png"
    monkeypatch.chdir(browser.downloads)
    assert np.array_equal(read(latest), read(run_shown(tab.command)))


def test_files_of_one_name_are_saved_together_with_their_command(visit, picture, run_shown, monkeypatch):
    tab = visit()
    tab.click("[role=tab][value=recolor]")
    tab.choose("photo", picture("wall.png"))
    tab.choose("shelf", picture("fresh/wall.png", 1), picture("fresher/WALL.png", 2))
    assert "save it with its files" in tab.text_content("#command-hint")
    download = read(tab.save())
    shutil.unpack_archive(tab.save("#save-archive"), "elsewhere")
    monkeypatch.chdir("elsewhere")
    assert Path("command.sh").read_text().splitlines()[-1] == tab.command
    assert np.array_equal(download, read(run_shown(tab.command)))


def test_transparency_and_depth_are_kept_unless_another_format_is_chosen(visit, picture):
    tab = visit()
    deep = np.random.default_rng(0).integers(0, 65536, (32, 48, 3), np.uint16)
    pyvips.Image.new_from_array(deep).copy(interpretation="rgb16").write_to_file("deep.tiff")
    tab.choose("photo", Path("deep.tiff"))
    assert read(tab.save()).dtype == np.uint16
    tab.choose("photo", picture("camera.jpg"))
    assert tab.input_value("#format") == "jpg"
    for name in "cut-out.png", "misnamed.jpg":
        tab.choose("photo", picture(name, mode="RGBA", format="PNG"))
        assert np.array_equal(read(tab.save())[..., 3], np.array(Image.open(name))[..., 3])
    tab.select_option("#format", "jpg")
    assert "white" in tab.text_content("#losses")
    expect(tab.locator("#result")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_curves_are_shown_without_wear_and_another_format_brings_it_back(visit, picture, run_shown):
    tab = visit()
    tab.choose("photo", picture("photo.png"))
    tab.fill("[name=strength]", "50")
    command, worn = tab.command, tab.pixels()
    tab.select_option("#format", "svg")
    assert tab.settle().command == "mogao stylize photo.png --style dunhuang --wear 0.0 -o photo-dunhuang.svg"
    assert tab.is_disabled("[name=wear]") and "no wear" in tab.text_content("#losses")
    assert tab.save().read_bytes() == run_shown(tab.command).read_bytes()
    tab.select_option("#format", "psd")
    assert tab.settle().command == command.removesuffix("png") + "psd" and np.array_equal(tab.pixels(), worn)
    assert tab.save().read_bytes() == run_shown(tab.command).read_bytes()


def test_a_lut_that_cannot_hold_a_masked_pin_says_so_until_the_next_change(visit, picture):
    tab = visit(locale="zh-CN")
    tab.click("[role=tab][value=recolor]")
    tab.choose("photo", picture("wall.png"))
    for tool in "mask", "pin":
        tab.pick(tool)
        tab.drag((0.2, 0.5) if tool == "mask" else (0.7, 0.5))
    tab.fill("#pins [type=text][name=was]", "f0d0b0")
    tab.select_option("#format", "cube")
    tab.save()
    assert "LUT 无法" in "".join(tab.notes)
    tab.key("Control+z")
    assert "LUT" not in "".join(tab.notes)


def test_what_is_out_of_date_is_blank_or_dim_and_catches_up(visit, picture):
    tab, held = visit(), []
    tab.choose("photo", picture("one.png"))
    tab.pick("loupe")
    for change in lambda: tab.page.click("label:has([value=oxidized])"), lambda: tab.page.click("#pictures .remove"):
        if tab.input_value("[name=style]:checked") == "oxidized":
            tab.choose("photo", picture("two.png", 1))
            tab.click("#pictures .name >> nth=0")
        old = tab.pixels("#loupe canvas")
        tab.route("**/api/preview", lambda route: held.append(route))
        change()
        assert tab.is_hidden("#loupe canvas") and tab.is_disabled("#copy")
        expect(tab.locator("#after")).to_have_css("opacity", "0.35")
        held.pop().fulfill(status=500, json={"error": "a passing fault"})
        expect(tab.locator("#notes")).to_contain_text("passing fault")
        tab.unroute("**/api/preview")
        expect(tab.locator("#loupe canvas")).to_be_visible()
        new = tab.settle().pixels("#loupe canvas")
        assert not np.array_equal(new, old) and np.array_equal(new[..., :3], read(tab.save())) and not tab.notes


def test_the_latest_change_wins_and_a_download_can_be_cancelled(visit, picture):
    tab, orders = visit(), []
    tab.choose("photo", picture("photo.png"))
    assert np.abs(tab.pixels() - tab.pixels("#before")).mean() > 3
    tab.on("request", lambda request: orders.append(request.post_data_json))
    tab.eval_on_selector(
        "[name=strength]",
        "slider => { while (slider.value > 0) { slider.value--; slider.dispatchEvent(new Event('input')); } }",
    )
    assert "--strength 0.0 " in tab.settle().command
    assert [order["controls"]["strength"] for order in orders] == [0.99, 0]
    assert np.array_equal(tab.pixels(), tab.pixels("#before"))

    tab.route("**/api/downloads/*", lambda route: route.fulfill(json={"done": False, "progress": 0.5}))
    tab.click("#download")
    expect(tab.locator("progress")).to_have_js_property("value", 0.5)
    with tab.expect_request(lambda request: request.method == "DELETE"):
        tab.click("#cancel")
    expect(tab.locator("#download")).to_be_visible()
