"""Make the painters' gallery from the sample photos: python docs/painters.py"""

from pathlib import Path

from PIL import Image, ImageOps

import mogao

DOCS = Path(__file__).parent
NAMES = ["vangogh", "monet", "cezanne", "gauguin", "ukiyoe", "murals"]
PHOTOS = ["china", "picos", "astronaut"]
CELL = (640, 440)

sheet = Image.new("RGB", (CELL[0] * len(PHOTOS), CELL[1] * len(NAMES)))
for column, name in enumerate(PHOTOS):
    photo = ImageOps.fit(Image.open(DOCS.parent / "samples" / f"{name}.jpg"), CELL, centering=(0.5, 0))
    for row, style in enumerate(NAMES):
        sheet.paste(mogao.stylize(photo, style), (CELL[0] * column, CELL[1] * row))
sheet.save(DOCS / "pictures" / "painters.jpg", quality=82, optimize=True)
