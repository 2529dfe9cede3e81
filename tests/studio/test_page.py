"""The page, in the Chromium that is on PATH, or else in Playwright's own."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from mogao.settings import Settings
from mogao.studio import uploads
from mogao.styles.catalog import BUILT_IN

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, port):
    """Opens a tab, which may neither throw nor ask anything of another site."""
    address, faults = f"http://127.0.0.1:{port}/", []

    def open_tab(width=900, **options):
        page = browser.new_page(viewport={"width": width, "height": 700}, reduced_motion="reduce", **options)
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith((address, "blob:")) or faults.append(request.url))
        page.goto(address)
        return settled(page)

    yield open_tab
    for context in browser.contexts:
        context.close()
    assert not faults


def settled(page):
    page.wait_for_selector("#desk[aria-busy=false]")
    return page


def bring(page, path, event="drop", target="#wall"):
    page.evaluate(
        """([bytes, name, event, target]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], name));
            const Kind = event === "drop" ? DragEvent : ClipboardEvent;
            const options = {dataTransfer: data, clipboardData: data, bubbles: true};
            document.querySelector(target).dispatchEvent(new Kind(event, options));
        }""",
        [list(path.read_bytes()), path.name, event, target],
    )
    settled(page)


def shown(page, selector):
    """A coarse grid of what a canvas holds."""
    script = """canvas => {
        const context = new OffscreenCanvas(12, 8).getContext("2d");
        context.drawImage(canvas, 0, 0, 12, 8);
        return [...context.getImageData(0, 0, 12, 8).data];
    }"""
    return np.array(page.eval_on_selector_all(selector, f"all => all.map({script})"))


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    path = Path("downloads", download.value.suggested_filename)
    download.value.save_as(path)
    return path


def same_pixels(one, other):
    return np.array_equal(Image.open(one), Image.open(other))


def test_from_a_dropped_photo_to_a_download_that_the_command_repeats(visit, picture, run_shown):
    page, name = visit(), "<b>飞天 'x' $(y).png"
    bring(page, picture(name))
    assert page.text_content("#name") == name and not page.locator("b").count()
    assert len(np.unique(shown(page, "#styles canvas"), axis=0)) == len(BUILT_IN)
    assert {slider.get_attribute("name") for slider in page.locator("#sliders input").all()} == {*Settings.model_fields}

    bring(page, picture("<i>mural.png", 1), target="#shelf")
    page.fill("[name=color]", "40")
    page.click("label:has([value=mask])")
    page.click("#frame")
    page.select_option("#format", "png")
    command = settled(page).text_content("#command")
    assert "--style '<i>mural.png' --color 0.4 --mask" in command and not page.locator("i").count()
    shutil.copy(saved(page, "#save-mask"), ".")
    download = saved(page, "#download")
    assert same_pixels(download, run_shown(command))
    kept = (np.array(Image.open(download)) == Image.open(name)).all(2)
    assert kept[30:34, 46:50].all() and not kept[:, :20].any()


def test_the_latest_change_wins(visit, picture):
    page, orders = visit(), []
    bring(page, picture("photo.png"), "paste")
    assert np.abs(shown(page, "#after") - shown(page, "#before")).mean() > 3
    page.on("request", lambda request: orders.append(request.post_data_json))
    page.eval_on_selector(
        "[name=strength]",
        "slider => { while (slider.value > 0) { slider.value--; slider.dispatchEvent(new Event('input')); } }",
    )
    assert "--strength 0.0 " in settled(page).text_content("#command")
    assert [order["controls"]["strength"] for order in orders] == [0.99, 0]
    assert np.array_equal(shown(page, "#after"), shown(page, "#before"))

    page.route("**/api/downloads/*", lambda route: route.fulfill(json={"done": False, "progress": 0.5}))
    page.click("#download")
    expect(page.locator("progress")).to_have_js_property("value", 0.5)
    with page.expect_request(lambda request: request.method == "DELETE"):
        page.click("#cancel")
    expect(page.locator("#download")).to_be_visible()


def test_recoloring_with_a_reference_and_a_pin(visit, picture, run_shown):
    page = visit()
    page.click("[role=tab][value=recolor]")
    bring(page, picture("wall.png"))
    expect(page.locator("#download")).to_be_disabled()
    bring(page, picture("fresh.png", 1), target="#shelf")
    page.click("label:has([value=pin])")
    page.click("#frame")
    page.fill("#pins input >> nth=1", "#b8452a")
    command = settled(page).text_content("#command")
    assert re.search(r"--reference fresh.png --pin \w{6}=b8452a", command)
    assert same_pixels(saved(page, "#download"), run_shown(command))


def test_a_tab_outlives_what_another_sends_and_a_bad_file(visit, picture, monkeypatch):
    monkeypatch.setattr(uploads, "KEPT", 1)
    one, other = visit(), visit()
    bring(one, picture("one.png"))
    before = shown(one, "#after")
    other.click("[role=tab][value=recolor]")
    bring(other, picture("other.png", 1))
    one.click("#reset")
    assert np.array_equal(shown(settled(one), "#after"), before) and one.is_hidden("#message")

    Path("cut.png").write_bytes(Path("one.png").read_bytes()[:200])
    bring(one, Path("cut.png"))
    expect(one.get_by_role("alert")).to_contain_text("cannot read cut.png")
    assert one.text_content("#name") == "one.png"


def test_in_chinese_on_a_phone_with_the_keyboard_alone(visit, picture):
    page = visit(width=340, locale="zh-CN")

    def press(key, on):
        for _ in range(40):
            if page.evaluate("selector => document.activeElement.matches(selector)", on):
                page.keyboard.press(key)
                return settled(page)
            page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {on}")

    with page.expect_file_chooser() as chooser:
        press("Enter", "[data-choose=photo]")
    chooser.value.set_files(picture("photo.png"))
    expect(page.locator("#command")).to_contain_text("photo.png")
    assert all(re.search("[一-鿿]", name) for name in page.locator("#styles bdi").all_text_contents())
    press("Shift+ArrowRight", "#frame")
    assert float(page.eval_on_selector("#frame", "frame => frame.style.getPropertyValue('--split')")) == pytest.approx(
        0.45
    )
    press("ArrowRight", "[name=tool]")
    assert shown(page, "#loupe canvas").std() > 10
    press("ArrowRight", "[name=tool]")
    press("Space", "#frame")
    press("ArrowRight", "[name=style]")
    press("End", "[name=brush]")
    assert f"--style {[*BUILT_IN][1]} --brush 4.0 --mask photo-mask.png" in page.text_content("#command")
    assert page.text_content("#download") == "下载"
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    press("Enter", "#language")
    assert page.text_content("#download") == "Download"
    assert page.evaluate("document.documentElement.scrollWidth") == 340
