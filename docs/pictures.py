"""Make the README's and docs/controls.md's pictures from the sample photos: python docs/pictures.py"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

import mogao

DOCS = Path(__file__).parent
SAMPLES = DOCS.parent / "samples"
MURALS = ("dunhuang", "earth-red", "blue-green", "oxidized", "line")
PERIODS = ("northern-wei", "western-wei", "sui", "tang")
GAP = 6
paint = mogao.Stylizer()


def sample(name: str) -> Image.Image:
    return Image.open(SAMPLES / f"{name}.jpg")


def sheet(name: str, rows: Sequence[Sequence[Image.Image]], labels: Sequence[str] = (), shape: float = 4 / 3) -> None:
    width = 1400 // len(rows[0])
    height, caption = round(width / shape), 30 * bool(labels)
    size = len(rows[0]) * (width + GAP) - GAP, len(rows) * (height + GAP) - GAP + caption
    page = Image.new("RGB", size, "white")
    for i, row in enumerate(rows):
        for j, picture in enumerate(row):
            cell = ImageOps.fit(picture, (width, height), Image.LANCZOS, centering=(0.4, 0.1))
            page.paste(cell, (j * (width + GAP), i * (height + GAP)))
    for j, label in enumerate(labels):
        ImageDraw.Draw(page).text((j * (width + GAP), size[1] - 25), label, "black", ImageFont.load_default(18))
    page.save(DOCS / "pictures" / f"{name}.jpg", quality=85)


def control(name: str, values: Sequence[float], photo: str, style: str = "dunhuang") -> None:
    row = [paint(sample(photo), style, **{name: value}) for value in values]
    sheet(name, [row], [f"--{name} {value}" for value in values])


def main() -> None:
    photos = [sample(name) for name in ("china", "astronaut", "picos")]
    painted = paint(photos[0]), paint(photos[1], ground="auto", halo=True), paint(photos[2])
    sheet("before-after", [photos, painted])
    sheet("styles", [[paint(photo, style) for style in MURALS] for photo in photos[::2]], MURALS)

    sheet("periods", [[paint(photo, style) for style in PERIODS] for photo in photos[1:]], PERIODS)

    control("line", (0, 0.6, 1, 2), "astronaut")
    control("strength", (0, 0.33, 0.67, 1), "china")
    control("color", (0, 0.33, 0.67, 1), "picos")
    control("hue", (0, 0.33, 0.67, 1), "coffee", "blue-green")
    control("saturation", (0, 0.33, 0.67, 1), "astronaut", "oxidized")
    control("value", (0, 0.33, 0.67, 1), "rocket")
    control("brush", (0.5, 1, 1.5, 2.5), "china")

    china = photos[0]
    weights = (0, 1, 2, 3)
    blends = [paint(china, paint.blend([("earth-red", 3 - w), ("blue-green", w)])) for w in weights]
    sheet("blend", [blends], [f"--weights {3 - w},{w}" for w in weights])

    mask = np.linspace(7, -5, china.width).clip(0, 1)[None].repeat(china.height, 0)
    both = paint.paint_regions(china, [("dunhuang", mask), ("oxidized", 1 - mask)])
    row = [Image.fromarray(np.uint8(255 * mask)), paint(china, "dunhuang", mask), both]
    sheet("mask", [row], ["the mask", "--mask", "two masks, two styles"])

    large = paint(china, size=4000)
    sheet("print", [[large, large.crop((1000, 560, 1700, 1085))]], ["--size 4000", "a part of it at 100%"])


if __name__ == "__main__":
    main()
