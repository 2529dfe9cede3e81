import tomllib

import numpy as np
from PIL import Image

from mogao.styles.periods import period_table
from mogao.units import rgb


def table(tmp_path, *colors):
    stripes = np.uint8([rgb(color) for color in colors] * 8 * np.array(255))
    Image.fromarray(stripes[None].repeat(128, 0).repeat(16, 1)).save(tmp_path / "wall.png")
    return tomllib.loads(period_table("mine", [tmp_path / "wall.png"]))["mine"]


def test_a_walls_own_pigments_are_found(tmp_path):
    found = np.array([rgb(row[0]) for row in table(tmp_path, "#e9e0c7", "#c8502c", "#2f5a90")["pigments"]])
    for pigment in "#c8502c", "#2f5a90":
        assert np.abs(found - rgb(pigment)).max(1).min() < 0.06


def test_darkened_walls_get_bands_and_a_heavier_line(tmp_path):
    fresh, darkened = (table(tmp_path, "#e9e0c7", color) for color in ("#c8502c", "#5c4c50"))
    assert (fresh["bands"], darkened["bands"]) == (0, 1) and darkened["line"] > 2 * fresh["line"]
