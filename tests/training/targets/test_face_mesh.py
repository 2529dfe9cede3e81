from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.data import astronaut

from mogao.training.targets.face_mesh import FaceMesh, Square
from mogao.training.targets.faces import EYES, IRISES


def centroid(plane):
    row, column = ndimage.center_of_mass(plane)
    return complex(column + 0.5, row + 0.5)


@pytest.mark.parametrize("seed", range(8))
def test_a_point_of_a_crop_maps_back_to_where_it_was(seed):
    rng = np.random.default_rng(seed)
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[95:101, 160:166] = 255
    square = Square(155 + 103j, rng.uniform(50, 200) * np.exp(1j * rng.uniform(-3, 3)), mirrored=seed % 2 == 1)
    found = square.to_photo(centroid(square.crop(Image.fromarray(pixels), 64)[..., 0]), 64)
    assert abs(found - (163 + 98j)) < 0.3


def test_a_face_too_small_for_the_whole_photo_is_found_once_in_its_tiles():
    def detector(crop):
        """Sees a white square of at least 9 pixels as an upright face."""
        offsets, logits, white = np.zeros((48, 48, 16), np.float32), np.full((48, 48), -9.0), crop[..., 0] > 0
        if white.sum() >= 81:
            center, side = centroid(white), white.sum() ** 0.5
            row, column = int(center.imag / 4), int(center.real / 4)
            offsets[row, column, :8] = center.real % 4 - 2, center.imag % 4 - 2, side, side, -1, 0, 1, 0
            logits[row, column] = side / 10
        return [offsets.ravel(), logits.ravel()]

    pixels = np.zeros((700, 1000, 3), np.uint8)
    pixels[330:354, 480:504] = 255
    assert FaceMesh(smallest_tile=1000).detect(detector, Image.fromarray(pixels)) == []
    [(_, square)] = FaceMesh().detect(detector, Image.fromarray(pixels))
    assert abs(square.center - (492 + 342j)) < 1.5 and abs(square.across - 1.5 * 24) < 3


@pytest.mark.skipif(not find_spec("mediapipe"), reason="needs pip install --no-deps mediapipe==0.10.21")
@pytest.mark.parametrize("turn", [0, 25])
def test_real_landmarks_lie_on_the_eyes_of_a_turned_face(turn):
    photo = Image.fromarray(astronaut())
    pupils = np.array([203.7 + 101j, 246.8 + 103.5j])  # read off the picture, enlarged
    expected = (pupils - (256 + 256j)) * np.exp(-1j * np.radians(turn)) + (256 + 256j)
    labels = FaceMesh().load(None, None)(np.array(photo.rotate(turn, Image.Resampling.BICUBIC)))
    [landmarks] = labels["landmarks"][labels["presences"] > 0.5] @ [512, 512j]
    for eye, iris, pupil in zip(EYES, IRISES, expected, strict=True):
        assert abs(landmarks[iris[0]] - pupil) < 2.5 and abs(landmarks[eye].mean() - pupil) < 3.5
        assert landmarks[eye[12]].imag < landmarks[eye[4]].imag
