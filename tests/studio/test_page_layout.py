"""Notes, languages, small screens and the keyboard."""

import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from mogao.errors import MogaoError
from mogao.studio.work import Stylize
from mogao.styles.catalog import BUILT_IN

CHINESE = "[一-鿿]"
COVERED = """() => [...document.querySelectorAll("button, label, select, #stage")].filter((control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    const isFixed = width && !control.closest("#panel");
    return isFixed && !control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}).map((control) => control.outerHTML)"""


def damaged(picture, name):
    path = picture(name, size=(400, 300))
    path.write_bytes(path.read_bytes()[:900])
    return path


def test_each_refused_reference_is_named_until_it_is_dismissed_or_taken(visit, picture):
    tab = visit()
    tab.click("[role=tab][value=recolor]")
    tab.choose("photo", picture("wall.png"))
    good = [picture(f"{seed}.png", seed, size=(8, 8)) for seed in range(1, 10)]
    tab.choose("shelf", good[0], damaged(picture, "cut.png"), damaged(picture, "torn.jpg"), *good[1:])
    assert re.findall(r"--reference (\S+)", tab.command) == [path.name for path in good[:8]]

    def named():
        return [re.search(r"\w+\.(png|jpg)", note)[0] for note in tab.notes]

    tab.fill("[name=strength]", "50")
    assert named() == ["9.png", "torn.jpg", "cut.png"]
    tab.click("#notes button >> nth=1")
    tab.click("#cards .remove >> nth=0")
    tab.choose("shelf", good[8])
    assert named() == ["cut.png"]


def test_a_warning_lasts_as_long_as_its_cause(visit, picture):
    tab = visit()
    tab.click("[role=tab][value=recolor]")
    tab.choose("photo", picture("wall.png"))
    tab.choose("shelf", picture("grey.png", 1, mode="L"))
    tab.fill("[name=strength]", "50")
    assert "no colour" in tab.notes[0]
    tab.click("#cards .remove")
    assert not tab.notes


def test_every_error_is_in_chinese_with_a_next_step(visit, server, picture, monkeypatch):
    tab = visit(locale="zh-CN")
    tab.choose("photo", picture("photo.png"))
    Path("damaged.png").touch()
    Path("notes.txt").write_text("some notes")
    Image.new("RGBA", (8, 8)).save("clear.png")
    picture("pages.tif", save_all=True, append_images=[Image.new("RGB", (96, 64))])
    tab.pick("mask")
    for where, path, reason in [
        ("photo", "damaged.png", "空的"),
        ("photo", damaged(picture, "raw frames.jpg"), "损坏"),
        ("photo", "notes.txt", "不是 Mogao 能读取的图片"),
        ("photo", "pages.tif", "多页"),
        ("photo", picture("camera.nef", format="TIFF"), "RAW"),
        ("shelf", "notes.txt", "风格文件"),
        ("shelf", "clear.png", "透明"),
        ("mask", picture("tall.png", size=(9, 90)), "9 × 90"),
    ]:
        tab.choose(where, path)
        assert tab.notes[0].startswith(str(path)) and reason in tab.notes[0] and "请" in tab.notes[0]

    for error in MogaoError("a cause that no one has seen"), KeyError("a bug"):

        def fail(work, error=error):
            raise error

        monkeypatch.setattr(Stylize, "preview", fail)
        tab.fill("[name=hue]", str(len(str(error))))
        assert re.match(f"(Mogao )?{CHINESE}.*请", tab.notes[0]) and "seen" not in tab.inner_text("#notes")
    tab.click("#language")
    assert not re.search(CHINESE, "".join(tab.notes))


def test_a_page_without_the_secret_says_so_and_starts_when_it_is_given(visit, server):
    tab = visit()
    tab.evaluate("localStorage.clear(); sessionStorage.clear()")
    tab.reload()
    expect(tab.locator("#notes")).to_contain_text("whole address")
    assert tab.is_hidden("#welcome")
    tab.goto(f"{server.address}#secret={server.secret}")
    assert tab.settle().is_visible("#welcome") and not tab.notes


def test_on_a_phone_the_picture_is_large_and_nothing_is_covered(visit, picture, each_browser):
    tab = visit((390, 720), styles=BUILT_IN)
    tab.choose("photo", picture("photo.png"))
    more, last = tab.locator(".more[value='1']"), tab.locator("#cards .card").last
    expect(more).to_be_in_viewport()
    expect(last).not_to_be_in_viewport()
    last.scroll_into_view_if_needed()
    expect(more).to_be_disabled()
    tab.click("[role=tab][value=recolor]")
    tab.choose("photo", "photo.png", damaged(picture, "cut.png"))
    phones = [(390, 720, 0.25), (320, 568, 0.2), (844, 370, 0.45), (667, 330, 0.25)]
    for width, height, share in [*phones, (810, 600, 0.15), (1130, 700, 0.2)]:
        tab.set_viewport_size({"width": width, "height": height})
        tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        box = tab.locator("#frame").bounding_box()
        assert box["width"] * box["height"] > share * width * height
        assert tab.evaluate("[document.documentElement.scrollWidth, document.body.scrollHeight]") == [width, height]
        assert not tab.evaluate(COVERED)


def test_in_chinese_with_the_keyboard_alone(visit, picture):
    tab = visit(locale="zh-CN", styles=BUILT_IN)

    def press(key, on):
        for _ in range(50):
            if tab.evaluate("selector => document.activeElement.matches(selector)", on):
                return tab.key(key)
            tab.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {on}")

    with tab.expect_file_chooser() as chooser:
        press("Enter", "[data-choose=photo]")
    chooser.value.set_files(picture("photo.png"))
    expect(tab.locator("#command")).to_contain_text("photo.png")
    labels = tab.locator("#cards bdi, #controls span, [data-word]:not(#language)").all_text_contents()
    assert all(re.search(CHINESE, label) for label in labels)
    thumbnails = "images => Promise.all(images.map((image) => image.blob.text()))"
    assert len(set(tab.settle().eval_on_selector_all("#cards img", thumbnails))) == len(BUILT_IN)
    press("Shift+ArrowRight", "#stage")
    split = tab.eval_on_selector("#stage", "stage => stage.style.getPropertyValue('--split')")
    assert float(split) == pytest.approx(0.45)
    for _ in range(3):
        press("ArrowRight", "[name=tool]")
    tab.key("Shift+Tab")
    press("Space", "#stage")
    press("ArrowRight", "[name=style]")
    press("Enter", "#groups details:has([name=brush]) summary")
    press("End", "[name=brush]")
    assert f"--style {[*BUILT_IN][1]} --brush 4.0 --mask photo-mask-" in tab.command
