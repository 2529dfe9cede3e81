"""An exported graph in ONNX Runtime against the library: colour difference and time.

python benchmarks/onnx_export.py [--style dunhuang --style vangogh] [--repeats 9]
"""

import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime
import torch
import typer
from PIL import Image

import mogao
from mogao.color.spaces import delta_e, srgb_to_lab

SAMPLES = Path(__file__).parent.parent / "samples"
PHOTOS = {"astronaut.jpg": (512, 512), "china.jpg": (801, 533), "picos.jpg": (2048, 1536)}


def best_time(call: Callable[[], Any], repeats: int) -> float:
    time.sleep(0.2)  # The other runtime's threads are still spinning.
    return 1000 * min(timeit.repeat(call, number=1, repeat=repeats))


def main(style: list[str] | None = None, repeats: int = 9) -> None:
    stylizer, options = mogao.Stylizer(), onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    print("| Style | Size | Mean ΔE2000 | ONNX, ms | Library, ms | Ratio |\n|---|---|---:|---:|---:|---:|")
    for name in style or ["dunhuang"]:
        with TemporaryDirectory() as folder:
            mogao.export_onnx(graph := Path(folder, "graph.onnx"), name, stylizer=stylizer)
            session = onnxruntime.InferenceSession(graph, options)
        for photo, size in PHOTOS.items():
            pixels = np.asarray(Image.open(SAMPLES / photo).resize(size), np.float32) / 255
            exported = partial(session.run, None, {"photo": pixels.transpose(2, 0, 1)[None].copy()})
            library = partial(stylizer, pixels, stylizer.style(name))
            difference = delta_e(srgb_to_lab(exported()[0][0].transpose(1, 2, 0)), srgb_to_lab(library())).mean()
            slow, fast = best_time(exported, repeats), best_time(library, repeats)
            print(
                f"| {name} | {size[0]} × {size[1]} | {difference:.2f} | {slow:.0f} | {fast:.0f} | {slow / fast:.1f} |"
            )


if __name__ == "__main__":
    typer.run(main)
