"""What a designer hands over: the memory of an A1 print, and how closely curves and inks keep to the picture.

python benchmarks/deliverables.py print      each format in a process of its own
python benchmarks/deliverables.py curves     needs Chromium
python benchmarks/deliverables.py graph      a screen print in ONNX Runtime, against the library's
"""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
import typer
from commands import SAMPLES, measure
from PIL import Image

INKS = "14213d,e76f51,e9c46a,fdf6e3"
CASES = ("astronaut", "tang"), ("china", "blue-green"), ("friends", "northern-wei"), ("picos", "vangogh")

app = typer.Typer(help=__doc__)


@app.command("print")
def print_size(paper: str = "A1") -> None:
    print("| Output | Peak MB | CPU seconds | File MB |\n|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, *options in ["a.tif"], ["a.psd"], ["a.png", "--palette", INKS, "--wear", "0"]:
            output = Path(folder, name)
            words = "stylize", SAMPLES / "picos.jpg", "--paper", paper, "-o", output, *options
            _, cpu, peak = measure("-m", "mogao", *words)
            print(f"| {' '.join([name, *options])} | {peak:.0f} | {cpu:.0f} | {output.stat().st_size / 1e6:.0f} |")


@app.command()
def curves(size: int = 1024) -> None:
    from playwright.sync_api import sync_playwright

    import mogao
    from mogao.color.spaces import delta_e, srgb_to_lab

    stylizer = mogao.Stylizer()
    print("| Photo | Style | SVG, MB | Mean ΔE2000 | Pixels that are an ink |\n|---|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        for name, style in CASES:
            photo, output = SAMPLES / f"{name}.jpg", Path(folder, f"{name}.svg")
            mogao.paint_file(photo, output, style, stylizer=stylizer, size=size)
            flat, inked = (np.array(stylizer(photo, style, size=size, wear=0, palette=inks)) for inks in (None, INKS))
            page.set_viewport_size({"width": flat.shape[1], "height": flat.shape[0]})
            page.goto(output.as_uri())
            drawn = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            difference = delta_e(srgb_to_lab(drawn), srgb_to_lab(flat)).mean()
            exact = sum((inked == list(bytes.fromhex(ink))).all(2).mean() for ink in INKS.split(","))
            print(f"| {name} | {style} | {output.stat().st_size / 1e6:.1f} | {difference:.1f} | {exact:.0%} |")


@app.command()
def graph() -> None:
    import onnxruntime

    import mogao
    from mogao.color.spaces import delta_e, srgb_to_lab

    with tempfile.TemporaryDirectory() as folder:
        mogao.export_onnx(Path(folder, "a.onnx"), palette=INKS)
        session = onnxruntime.InferenceSession(Path(folder, "a.onnx"))
    for size in (512, 512), (301, 200), (60, 90):
        photo = np.asarray(Image.open(SAMPLES / "astronaut.jpg").resize(size), np.float32) / 255
        painted = session.run(None, {"photo": photo.transpose(2, 0, 1)[None]})[0][0].transpose(1, 2, 0)
        difference = delta_e(srgb_to_lab(painted), srgb_to_lab(mogao.stylize(photo, palette=INKS))).mean()
        print(f"{size[0]} × {size[1]}: mean ΔE2000 {difference:.2f}")


if __name__ == "__main__":
    app()
