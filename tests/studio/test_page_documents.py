"""The page keeps each picture's work, and undoes any change."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

STORED = """async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const transaction = (await done(indexedDB.open("mogao"))).transaction(["histories", "files"]);
    return Promise.all(["histories", "files"].map((name) => done(transaction.objectStore(name).count())));
}"""
PASTE = """bytes => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png"));
    dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


def test_work_outlives_a_reload_a_restart_and_its_files_until_it_is_cleared(visit, server, picture, each_browser):
    tab = visit()
    assert server.secret not in tab.evaluate("location.href")
    tab.choose("photo", picture("photo.png"))
    tab.choose("shelf", picture("mural.png", 1))
    Path("photo.png").rename("renamed.png")
    Path("mural.png").unlink()
    tab.fill("[name=color]", "40")
    unmasked = tab.command
    tab.pick("mask")
    tab.drag((0.3, 0.5), (0.7, 0.5))
    command, shown, veil = tab.command, tab.pixels(), tab.pixels("#veil")
    assert "photo.png --style mural.png --color 0.4 --mask" in command

    tab.goto(f"{server.address}ceiling.svg")
    tab.evaluate("history.back()")
    expect(tab.locator("#command")).to_have_text(command)
    server.stop()
    server.start()
    tab.reload()
    assert tab.settle().command == command and not tab.notes
    assert np.array_equal(tab.pixels(), shown) and np.array_equal(tab.pixels("#veil"), veil)
    tab.key("Control+z")
    assert tab.command == unmasked

    assert tab.evaluate(STORED) == [1, 2]
    tab.click("aside .forget")
    tab.page.click("#forget")
    expect(tab.locator("#welcome")).to_be_visible()
    assert tab.evaluate(STORED) == [0, 0] and tab.evaluate("localStorage.length") == 0 and tab.is_disabled("#undo")


def test_every_change_is_undone_and_redone_in_order(visit, picture):
    tab = visit()

    def slide():
        box = tab.locator("[name=color]").bounding_box()
        tab.mouse.move(box["x"] + box["width"] - 8, box["y"] + 10)
        tab.mouse.down()
        tab.mouse.move(box["x"] + 50, box["y"] + 10, steps=4)
        tab.mouse.up()

    def state():
        return tab.settle().is_visible("#stage") and (tab.pictures, tab.command)

    changes = [
        lambda: tab.choose("photo", picture("photo.png")),
        lambda: tab.pick("oxidized"),
        slide,
        lambda: (tab.pick("mask"), tab.drag((0.3, 0.5), (0.7, 0.5))),
        lambda: tab.pick("onlyHere"),
        lambda: tab.click("#clear"),
        lambda: tab.click("#reset"),
        lambda: tab.select_option("#format", "webp"),
        lambda: tab.evaluate(PASTE, list(picture("other.png", 1).read_bytes())),
        lambda: tab.choose("photo", Path("photo.png")),
        lambda: tab.click("#pictures .remove >> nth=0"),
    ]
    states = [state()]
    for change in changes:
        change()
        states.append(state())
        assert states[-1] != states[-2]
    for before in states[-2::-1]:
        tab.key("Control+z")
        assert state() == before
    assert tab.is_disabled("#undo")
    for after in states[1:]:
        tab.key("Control+Shift+z")
        assert state() == after
    assert tab.is_disabled("#redo")


def test_pins_masks_and_references_stay_with_their_picture(visit, picture):
    tab = visit()
    tab.click("[role=tab][value=recolor]")
    tab.choose("photo", picture("one.png"))
    tab.choose("shelf", picture("fresh.png", 2))
    for tool in "mask", "pin":
        tab.pick(tool)
        tab.drag((0.5, 0.5))
    command = tab.command
    assert all(option in command for option in ("--reference", "--pin", "--mask"))

    tab.choose("photo", picture("two.png", 1))
    assert not tab.command and not tab.locator(".marker").count() and tab.is_disabled("#download")
    assert np.array_equal(tab.pixels(), tab.pixels("#before"))
    tab.click(".take")
    assert tab.command == "mogao recolor two.png --reference fresh.png -o two-recolored.tif"
    tab.click("#pictures .name >> nth=0")
    assert tab.command == command
    tab.key("Control+z")  # This picture's last change, and not the other's.
    assert "--pin" not in tab.command and "--mask" in tab.command


def test_two_tabs_overwrite_nothing_of_each_other(visit, picture):
    one = visit()
    one.choose("photo", picture("one.png"))
    other = visit(context=one.context)
    other.choose("photo", picture("other.png", 1))
    other.fill("[name=hue]", "20")
    one.fill("[name=value]", "30")
    expect(one.locator("#pictures li")).to_have_count(2)
    assert "one.png" in one.command
    one.close()
    other.reload()
    assert "other.png --style dunhuang --hue 0.2 -o" in other.settle().command
    other.click("#pictures .name >> nth=0")
    assert "one.png --style dunhuang --value 0.3 -o" in other.command


def test_a_real_drop_on_the_shelf_and_just_off_it(visit, picture):
    tab = visit()
    devtools = tab.context.new_cdp_session(tab.page)

    def drop(path, x, y):
        tab.evaluate("() => { window.dropped = new Promise((done) => addEventListener('drop', () => done())); }")
        data = {"items": [], "files": [str(path.resolve())], "dragOperationsMask": 1}
        for kind in "dragEnter", "dragOver", "drop":
            devtools.send("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})
        tab.evaluate("dropped")
        tab.settle()

    drop(picture("photo.png"), 300, 300)
    shelf = tab.locator("#shelf").bounding_box()["y"]
    drop(picture("mural.png", 1), 300, shelf + 5)
    command = tab.command
    assert "photo.png --style mural.png" in command
    drop(picture("slip.png", 2), 300, shelf - 5)
    assert tab.pictures == ["photo.png", "slip.png"]
    tab.key("Control+z")
    assert tab.pictures == ["photo.png"] and tab.command == command
    Path("folder").mkdir()
    drop(Path("folder"), 300, 300)
    assert [note.partition(":")[0] for note in tab.notes] == ["folder"]


@pytest.mark.parametrize("fault", ["IDBObjectStore.prototype.put", "IDBFactory.prototype.open"])
def test_a_browser_that_keeps_nothing_still_paints_and_says_so(visit, picture, fault):
    tab = visit()
    tab.add_init_script(f"{fault} = () => {{ throw new DOMException('', 'QuotaExceededError'); }}")
    tab.reload()
    tab.settle().choose("photo", picture("photo.png"))
    assert "photo.png" in tab.command and "cannot keep your work" in tab.notes[0]
