"""`onnx_paint.py` runs in painting/test_export.py, which has a graph for it."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mogao.styles.catalog import BUILT_IN


@pytest.fixture
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    colors = np.random.default_rng(0).integers(0, 256, (2, 3, 3), np.uint8)
    Image.fromarray(colors).resize((90, 36), Image.BICUBIC).save("photo.png")

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(Path(__file__).parents[1] / "examples" / name))

    return run


def test_every_style(example):
    example("every_style.py", "photo.png", "out")
    assert len({Image.open(f"out/{name}.jpg").tobytes() for name in [*BUILT_IN, "blend"]}) == len(BUILT_IN) + 1


def test_fade_in(example):
    example("fade_in.py", "photo.png", "out.png")
    change = np.abs(np.array(Image.open("out.png"), int) - Image.open("photo.png"))
    assert not change[:, :29].any() and change[:, 60:].mean() > 3


def test_the_scan_layer_learns_its_task(example, capsys):
    example("scan_layer.py")
    assert float(capsys.readouterr().out.split()[-1]) < 0.2
