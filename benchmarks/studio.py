"""From moving a slider to the new preview, in a real browser, against a peer's network at half the preview's pixels.

python benchmarks/studio.py [--photo PICTURE] [--peer FILE] [--repeats 7]

A peer's file defines `paint(content, style)`, on [1, 3, H, W] tensors from 0 to 1.
"""

import runpy
import shutil
import subprocess
import sys
import timeit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import torch
import typer
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import mogao

SAMPLE = Path(mogao.__file__).parent / "studio" / "static" / "sample.jpg"
SHARES = [90, 80, 70, 60, 50, 40, 30]
# Each slider's stops. More of them are visited than the server remembers, so every preview is a new one.
MOVES = {
    **{name: (name, SHARES) for name in ("strength", "color", "hue", "saturation", "value", "wear")},
    "line": ("line", SHARES),
    "brush, 1.2 to 2.8": ("brush", [9, 10, 11, 12, 13, 14]),
    "brush, 0.42 to 0.84": ("brush", [3, 4, 5, 6, 7]),
}
MOVE = """async ([name, stop]) => {
    const slider = document.querySelector(`[name=${name}]`), desk = document.querySelector("#desk");
    const start = performance.now();
    slider.value = stop;
    slider.dispatchEvent(new Event("input"));
    await new Promise((done) => new MutationObserver(() => desk.ariaBusy === "false" && done())
        .observe(desk, { attributes: true }));
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""
WATCH = """() => {
    window.longTasks = [];
    new PerformanceObserver((list) => longTasks.push(...list.getEntries())).observe({ type: "longtask" });
}"""


@contextmanager
def studio_page(**options: Any) -> Iterator[Page]:
    command = [sys.executable, "-m", "mogao", "studio", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(**options)
            page.set_default_timeout(120_000)
            page.goto(server.stdout.readline().split()[4])
            settle(page)
            yield page
        finally:
            server.terminate()


def settle(page: Page) -> None:
    page.wait_for_selector("#desk[aria-busy=false]", state="attached")


def choose(page: Page, button: str, file: Path) -> None:
    with page.expect_file_chooser() as chooser:
        page.click(button)
    chooser.value.set_files(file)
    settle(page)


def peer_time(file: Path, width: int, height: int, repeats: int) -> float:
    paint = runpy.run_path(str(file))["paint"]
    content, style = torch.rand(1, 3, round(height / 2**0.5), round(width / 2**0.5)), torch.rand(1, 3, 256, 256)
    return 1000 * median(timeit.repeat(lambda: paint(content, style), number=1, repeat=repeats + 1)[1:])


def main(photo: Path | None = None, peer: Path | None = None, repeats: int = 7) -> None:
    """The default photo is the studio's sample, enlarged to 4000 × 2669."""
    times = {}

    def measure(label: str, name: str, stops: list[int]) -> None:
        times[label] = median(page.evaluate(MOVE, [name, stops[i % len(stops)]]) for i in range(repeats))
        page.click("#reset")
        settle(page)

    with TemporaryDirectory() as folder, studio_page(viewport={"width": 1440, "height": 900}) as page:
        if photo is None:
            Image.open(SAMPLE).resize((4000, 2669)).save(photo := Path(folder, "photo.jpg"))
        choose(page, "#welcome .primary", photo)
        width, height = page.eval_on_selector("#after", "canvas => [canvas.width, canvas.height]")
        page.evaluate(WATCH)
        for label, move in MOVES.items():
            measure(label, *move)
        page.click("[role=tab][value=recolor]")
        choose(page, "#welcome .primary", photo)
        choose(page, ".add", SAMPLE)
        for name in "strength", "hue":
            measure(f"recolour, {name}", name, SHARES)
        long_tasks = page.evaluate("longTasks.length")

    allowed = peer and peer_time(peer, width, height, repeats)
    print(f"A preview of {width} × {height}. Tasks that held the page for over 50 ms: {long_tasks}.", end=" ")
    print(f"The peer takes {allowed:.0f} ms at half its pixels.\n" if allowed else "\n")
    print("| Slider | Median, ms | Against the peer |\n|---|---:|---:|")
    for label, time in times.items():
        print(f"| {label} | {time:.0f} | {f'{time / allowed:.2f}' if allowed else ''} |")


if __name__ == "__main__":
    typer.run(main)
