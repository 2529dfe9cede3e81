"""Paint one photo in every built-in style, and in a blend of two: python examples/every_style.py PHOTO FOLDER"""

import sys
from pathlib import Path

import mogao
from mogao.styles.catalog import BUILT_IN

photo, folder = sys.argv[1], Path(sys.argv[2])
stylizer = mogao.Stylizer()

styles = {name: stylizer.style(name) for name in BUILT_IN}
styles["blend"] = stylizer.blend([("dunhuang", 3), ("oxidized", 1)])
for name, style in styles.items():
    mogao.paint_file(photo, folder / f"{name}.jpg", style, stylizer=stylizer)
