"""Painting against a peer, in one run: in memory, and a folder.

python benchmarks/paint.py --peer FILE [--only memory]

The peer's file defines `paint(content, style)`, on [1, 3, H, W] tensors from 0 to 1.
"""

import runpy
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import torch
import typer
from PIL import Image, ImageOps

import mogao
from mogao.pipelines.files import paint_folder

SAMPLES = Path(__file__).parent.parent / "samples"
SIZES = ((256, 256), (512, 512), (1001, 667), (1024, 1024), (2048, 2048))


def photo(size: tuple[int, int], name: str = "picos") -> np.ndarray:
    return np.array(ImageOps.fit(Image.open(SAMPLES / f"{name}.jpg"), size))


def peer_job(file: Path, pixels: np.ndarray) -> Callable[[], object]:
    paint = torch.inference_mode()(runpy.run_path(str(file))["paint"])
    pair = [torch.from_numpy(x).permute(2, 0, 1)[None].contiguous() / 255 for x in (pixels, photo((256, 256), "china"))]
    return lambda: paint(*pair)


def seconds(job: Callable[[], object], budget: float = 1.0) -> float:
    """The median of at least three calls, after one to warm up."""
    job()
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return median(times)


def speed(peer: Path) -> None:
    stylizer, picture = mogao.Stylizer(), photo((256, 256), "china")
    encoded = stylizer.style(picture)
    jobs = {
        "Built-in style": lambda pixels: stylizer(pixels, "dunhuang"),
        "Encoded picture": lambda pixels: stylizer(pixels, encoded),
        "New style picture": lambda pixels: stylizer(pixels, picture),
        "Collection style": lambda pixels: stylizer(pixels, "vangogh"),
        "Finest brush": lambda pixels: stylizer(pixels, brush=0.25),
    }
    print("| Size | Peer |", " | ".join(jobs), "|\n" + "|---" * (len(jobs) + 2) + "|")
    for size in SIZES:
        pixels = photo(size)
        calls = [peer_job(peer, pixels), *(partial(job, pixels) for job in jobs.values())]
        # In turns, so that a busy moment on a shared machine falls on both sides. Large sizes are too slow for it.
        rounds = [[seconds(call, 0.3) for call in calls] for _ in range(5 if size[0] <= 512 else 1)]
        theirs, *ours = map(median, zip(*rounds, strict=True))
        cells = " | ".join(f"{1000 * t:.0f} ms, {theirs / t:.1f}×" for t in ours)
        print(f"| {size[0]} × {size[1]} | {1000 * theirs:.0f} ms | {cells} |", flush=True)


def extra_megabytes(peer: Path | None) -> float:
    def kilobytes(field: str) -> int:
        return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])

    pixels, load = photo((2048, 2048)), mogao.Stylizer
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = kilobytes("VmRSS")
    peer_job(peer, pixels)() if peer else load()(pixels)
    return (kilobytes("VmHWM") - before) / 1024


def memory(peer: Path) -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        ours, theirs = pool.map(extra_megabytes, [None, peer])
    print(f"Peak memory at 2048², above the import: {ours:.0f} MB, {ours / theirs:.3f} of the peer's {theirs:.0f} MB")


def threads(_: Path) -> None:
    stylizer, most = mogao.Stylizer(), torch.get_num_threads()
    for size in SIZES[1:]:
        times, pixels = [], photo(size)
        for count in (1, most):
            torch.set_num_threads(count)
            times.append(seconds(lambda pixels=pixels: stylizer(pixels)))
        print(f"{most} threads against one at {size[0]} × {size[1]}: {times[0] / times[1]:.2f}×")


def folder(_: Path, count: int = 200) -> None:
    stylizer, pixels = mogao.Stylizer(), photo((1001, 667))
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as output:
        for i in range(count):
            Image.fromarray(np.roll(pixels, 5 * i, 1)).save(Path(source, f"{i}.jpg"), quality=90)
        in_memory, start = seconds(lambda: stylizer(pixels)), time.perf_counter()
        paint_folder(source, output, stylizer=stylizer)
        each = (time.perf_counter() - start) / count
    print(f"A folder of {count} JPEGs: {1 / each:.1f} a second, {in_memory / each:.0%} of the in-memory rate")


def main(peer: Path = typer.Option(), only: list[str] | None = None) -> None:  # noqa: B008
    for part in (speed, memory, threads, folder):
        if not only or part.__name__ in only:
            part(peer)
            print()


if __name__ == "__main__":
    typer.run(main)
