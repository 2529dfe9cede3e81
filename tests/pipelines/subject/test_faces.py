import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from mogao.pipelines.subject import faces
from mogao.pipelines.subject.square import Square


def centroid(plane):
    row, column = ndimage.center_of_mass(plane)
    return complex(column + 0.5, row + 0.5)


@pytest.mark.parametrize("seed", range(8))
def test_a_point_of_a_crop_maps_back_to_where_it_was(seed):
    rng = np.random.default_rng(seed)
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[95:101, 160:166] = 255
    square = Square(155 + 103j, rng.uniform(50, 200) * np.exp(1j * rng.uniform(-3, 3)), mirrored=seed % 2 == 1)
    crop = square.crop(Image.fromarray(pixels), 64)[..., 0]
    assert abs(square.to_photo(centroid(crop), 64) - (163 + 98j)) < 0.3
    assert abs(centroid(square.paste(crop, (300, 200))) - (163 + 98j)) < 0.3


def test_a_face_too_small_for_the_whole_photo_is_found_once_in_its_tiles(monkeypatch):
    def detector(crop):
        """Sees a white square of at least 9 pixels as an upright face."""
        offsets, logits, white = np.zeros((48, 48, 16), np.float32), np.full((48, 48), -9.0), crop[..., 0] > 0
        if white.sum() >= 81:
            center, side = centroid(white), white.sum() ** 0.5
            row, column = int(center.imag / 4), int(center.real / 4)
            offsets[row, column, :8] = center.real % 4 - 2, center.imag % 4 - 2, side, side, -1, 0, 1, 0
            logits[row, column] = side / 10
        return offsets.reshape(-1, 16), logits.reshape(-1, 1)

    monkeypatch.setattr(
        faces, "load_graph", lambda _: lambda crops: map(np.stack, zip(*map(detector, crops), strict=True))
    )

    pixels = np.zeros((700, 1000, 3), np.uint8)
    pixels[330:354, 480:504] = 255
    assert faces.detect_faces(Image.fromarray(pixels), 0.5, smallest_tile=1000) == []
    [(_, square, _)] = faces.detect_faces(Image.fromarray(pixels), 0.5)
    assert abs(square.center - (492 + 342j)) < 1.5 and abs(square.across - 1.5 * 24) < 3
