"""Every command as a whole process, on a small and a large input: seconds, peak memory, and the ratio to importing
PyTorch, which none that paints can avoid.

python benchmarks/commands.py [--only stylize]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import typer
from PIL import Image, ImageOps

SAMPLES = Path(__file__).parent.parent / "samples"


def measure(*arguments: object, **environment: str) -> tuple[float, float, float]:
    """Of Python with these arguments: seconds, CPU seconds and peak resident megabytes."""
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(command, stdout=said, stderr=said, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            sys.exit(said.read())
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def write_pan(path: Path, photo: Image.Image, width: int, height: int, frames: int) -> None:
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "veryfast"}, width=width, height=height)
        for i in range(frames):
            file.mux(stream.encode(av.VideoFrame.from_image(photo.crop((3 * i, i, 3 * i + width, i + height)))))
        file.mux(stream.encode(None))


def jobs(folder: Path) -> Iterator[tuple[str, list[object]]]:
    small, large, style = folder / "small.jpg", SAMPLES / "sunset.jpg", SAMPLES / "china.jpg"
    photo = ImageOps.fit(Image.open(SAMPLES / "picos.jpg"), (1601, 1067))
    photo.resize((1223, 817)).save(small)
    yield "--help", ["--help"]
    yield "styles", ["styles"]
    for size, source in {"1 megapixel": small, "12 megapixels": large}.items():
        for name, chosen in {"built-in": "dunhuang", "picture": style, "collection": "vangogh"}.items():
            yield f"stylize, {size}, {name} style", ["stylize", source, "--style", chosen, "-o", folder / "out.jpg"]
        yield f"recolor, {size}", ["recolor", source, "--reference", style, "-o", folder / f"{source.stem}.tif"]
    for width, height in (426, 240), (1280, 720):
        write_pan(clip := folder / f"{height}.mp4", photo, width, height, 100)
        yield f"stylize, 100 frames of {height}p", ["stylize", clip, "-o", folder / "out.mp4"]
    for name, pictures in {"one picture": style, "the samples": SAMPLES}.items():
        yield f"learn, {name}", ["learn", pictures, "-o", folder / "out.mogao", "--overwrite"]
    data = ["--content", SAMPLES, "--style", SAMPLES]
    for steps in 10, 100:
        yield f"train mural, {steps} steps", ["train", "mural", *data, "--steps", steps, "-o", folder / f"run{steps}"]
    for pairs in 4, 40:
        yield f"evaluate, {pairs} pairs", ["evaluate", *data, "--pairs", pairs]
    yield "export", ["export", "-o", folder / "out.onnx"]


def main(only: str = "") -> None:
    base, _, floor = min(measure("-c", "import torch") for _ in range(3))
    print("| Command | Seconds | Against `import torch` | Peak MB |\n|---|---|---|---|")

    def row(name: str, seconds: float, _: float, peak: float) -> None:
        print(f"| {name} | {seconds:.1f} | {seconds / base:.2f} | {peak:.0f} |", flush=True)

    row("`import torch`", base, 0, floor)
    with tempfile.TemporaryDirectory() as folder:
        for name, words in jobs(Path(folder)):
            if name.startswith(only):
                runs = 2 if words[0] == "stylize" and "frames" not in name else 1  # the first may compile
                row(name, *min(measure("-m", "mogao", *words) for _ in range(runs)))
                if name == "stylize, 1 megapixel, built-in style":
                    row("the same, compiling its kernels", *measure("-m", "mogao", *words, NUMBA_CACHE_DIR=folder))


if __name__ == "__main__":
    typer.run(main)
