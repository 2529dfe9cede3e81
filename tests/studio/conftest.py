import shlex
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from mogao.cli.app import run
from mogao.pipelines.stylizer import Stylizer
from mogao.studio import api
from mogao.studio.server import listen, studio
from mogao.styles.catalog import BUILT_IN

PATIENCE_MILLISECONDS = 60_000
expect.set_options(timeout=PATIENCE_MILLISECONDS)


class Server:
    """A studio that keeps its files in `folder`, and can be stopped and started again on its port."""

    secret = "0123456789abcdef" * 2

    def __init__(self, stylizer, folder):
        self.stylizer, self.folder, self.port = stylizer, folder, 0

    def start(self):
        self._running = ExitStack()
        listener = self._running.enter_context(listen(self.port))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tempfile, "tempdir", str(self.folder))
            server = self._running.enter_context(studio(self.stylizer, self.secret))
        self.port = listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/"
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        self._running.callback(thread.join)
        self._running.callback(setattr, server, "should_exit", True)

    def stop(self):
        self._running.close()
        assert not list(self.folder.iterdir())


class Tab:
    """A browser's tab, with what a user does in it. Whatever it lacks is Playwright's page's."""

    def __init__(self, page, downloads, is_firefox):
        self.page, self.downloads, self.is_firefox = page, downloads, is_firefox

    def __getattr__(self, name):
        return getattr(self.page, name)

    def settle(self):
        self.wait_for_function("() => document.querySelector('#desk').ariaBusy === 'false'")
        return self

    def click(self, selector, **options):
        self.page.click(selector, **options)
        self.settle()

    def unfold(self):
        """Open every group of controls."""
        for summary in reversed(self.locator("#groups details:not([open]) summary:visible").all()):
            summary.click()

    def fill(self, selector, value):
        if self.is_hidden(selector):
            self.unfold()
        self.page.fill(selector, value)
        self.settle()

    def key(self, *keys):
        for key in keys:
            self.keyboard.press(key)
        self.settle()

    def choose(self, where, *paths):
        # Playwright cannot close Firefox's dialog, so none is opened.
        self.eval_on_selector("#picker", "picker => (picker.click = () => {})")
        self.page.click(f"[data-choose={where}]:visible")
        self.set_input_files("#picker", paths)
        self.settle()

    def pick(self, value):
        """A tool, a style or an option of the mask."""
        self.click(f"label:has(> [type=radio][value={value}])")

    def point(self, x, y):
        """Where a place of the picture is on the screen."""
        box = self.locator("#frame").bounding_box()
        return round(box["x"] + x * box["width"]), round(box["y"] + y * box["height"])

    def drag(self, *places, settle=True):
        first, *others = (self.point(*place) for place in places)
        self.mouse.move(*first)
        self.mouse.down()
        for point in others:
            self.mouse.move(*point, steps=2)
        self.mouse.up()
        if settle:
            self.settle()

    def pixels(self, selector="#after"):
        """What a canvas holds, as RGBA."""
        script = """canvas => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return [canvas.width, data.join()];
        }"""
        width, numbers = self.eval_on_selector(selector, script)
        return np.array(numbers.split(","), int).reshape(-1, width, 4)

    def save(self, button="#download"):
        if self.is_firefox:  # Playwright is not told when it saves a blob.
            return Path(shutil.move(self.save_to_folder(button), tempfile.mkdtemp(dir=".")))
        with self.expect_download() as download:
            self.page.click(button)
        download.value.save_as(path := Path(tempfile.mkdtemp(dir=".")) / download.value.suggested_filename)
        return path

    def save_to_folder(self, button):
        """The file that the browser itself puts among its downloads, under whatever name."""
        before, deadline = set(self.downloads.iterdir()), time.monotonic() + PATIENCE_MILLISECONDS / 1000
        self.page.click(button)
        while not (new := [path for path in set(self.downloads.glob("[!.]*.png")) - before if path.stat().st_size]):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return new[0]

    @property
    def command(self):
        return self.text_content("#command")

    @property
    def notes(self):
        return self.locator("#notes p").all_text_contents()

    @property
    def pictures(self):
        return self.locator("#pictures bdi").all_text_contents()


def pytest_generate_tests(metafunc):
    """Every test of the page runs in Chromium, and those that take `each_browser` in Firefox too."""
    if "browser" in metafunc.fixturenames:
        names = ["chromium", "firefox"] if "each_browser" in metafunc.fixturenames else ["chromium"]
        metafunc.parametrize("browser_name", names)


@pytest.fixture
def each_browser():
    pass


@pytest.fixture(scope="package")
def browsers(tmp_path_factory):
    """Launches the browser on PATH when it is first asked for. Its `downloads` is the folder that it saves to."""
    launched = {}

    def launch(name):
        if name not in launched:
            (downloads := tmp_path_factory.mktemp(name) / "Downloads").mkdir()
            if name == "chromium":
                options = {"executable_path": shutil.which("chromium"), "args": ["--disable-gpu"]}
            elif program := shutil.which("firefox-esr"):
                options = {"executable_path": program, "channel": "moz-firefox", "downloads_path": downloads}
            else:
                pytest.skip("firefox-esr is not installed")
            launched[name] = playwright[name].launch(**options)
            launched[name].downloads = downloads
        return launched[name]

    with sync_playwright() as playwright:
        yield launch


@pytest.fixture
def browser(browsers, browser_name):
    return browsers(browser_name)


@pytest.fixture(scope="session")
def stylizer():
    return Stylizer()


@pytest.fixture
def server(stylizer, tmp_path, monkeypatch):
    """A studio of this test's own. The test works in desk/."""
    for name in "server", "desk":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "desk")
    server = Server(stylizer, tmp_path / "server")
    server.start()
    yield server
    server.stop()


@pytest.fixture
def visit(browser, browser_name, server, monkeypatch):
    """Opens a tab, which may neither throw nor ask anything of another site."""
    faults = []

    def open_tab(size=(860, 600), context=None, styles=("dunhuang", "oxidized"), **options):
        # A thumbnail in every style would take much of the tests' time.
        monkeypatch.setattr(api, "BUILT_IN", {name: BUILT_IN[name] for name in styles})
        viewport = dict(zip(("width", "height"), size, strict=True))
        context = context or browser.new_context(
            viewport=viewport, **{"locale": "en-GB", "reduced_motion": "reduce"} | options
        )
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith((server.address, "blob:")) or faults.append(sent.url))
        page.goto(f"{server.address}#secret={server.secret}")
        return Tab(page, browser.downloads, browser_name == "firefox").settle()

    yield open_tab
    for context in browser.contexts:
        context.close()
    assert not faults


@pytest.fixture
def picture():
    def save(name, seed=0, size=(96, 64), mode="RGB", **options):
        colors = np.random.default_rng(seed).integers(0, 256, (3, 4, 4), np.uint8)
        image = Image.fromarray(colors if mode == "RGBA" else colors[..., :3]).resize(size, Image.BICUBIC)
        Path(name).parent.mkdir(exist_ok=True)
        image.convert(mode).save(name, **options)
        return Path(name)

    return save


@pytest.fixture
def run_shown():
    """Run a command that the studio has shown, and give the file that it wrote."""

    def run_command(command):
        program, *arguments = shlex.split(command)
        assert program == "mogao" and run(arguments) == 0
        return Path(arguments[-1])

    return run_command
