"""The pictures themselves. After a change that is meant to alter them, run `python tests/test_golden.py`, and look."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mogao
from mogao.styles.catalog import BUILT_IN

GOLDEN, SAMPLES = Path(__file__).with_name("golden.png"), Path(__file__).parents[1] / "samples"
PHOTO = np.array(Image.open(SAMPLES / "china.jpg").resize((256, 176)))
LEFT = np.linspace(2, -1, 256).clip(0, 1)[None].repeat(176, 0)
CASES = {
    **{name: lambda paint, name=name: paint(PHOTO, name) for name in BUILT_IN},
    "picture": lambda paint: paint(PHOTO, SAMPLES / "picos.jpg"),
    "blend": lambda paint: paint(PHOTO, paint.blend([("earth-red", 2), ("monet", 1)])),
    "mask": lambda paint: paint.paint_regions(PHOTO, [("dunhuang", LEFT), ("oxidized", 0.7 * (1 - LEFT))]),
    "controls": lambda paint: paint(PHOTO, "blue-green", color=0.7, hue=0.5, value=0.8, brush=2),
    "clip": lambda paint: list(mogao.paint_frames((np.roll(PHOTO, i, 1) for i in (0, 3, 6)), stylizer=paint))[-1],
}
stylizer = cache(mogao.Stylizer)


def painted(name):
    return CASES[name](stylizer())[64:144, 96:192]


@pytest.mark.parametrize("name", CASES)
def test_the_picture_is_the_same_but_for_rounding(name):
    """Machines with bfloat16 and without it differ a little."""
    wanted = np.hsplit(np.array(Image.open(GOLDEN)), len(CASES))[list(CASES).index(name)]
    assert np.abs(painted(name).astype(int) - wanted).mean() < 1


if __name__ == "__main__":
    Image.fromarray(np.hstack([painted(name) for name in CASES])).save(GOLDEN, optimize=True)
