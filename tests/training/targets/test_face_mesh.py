from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

from mogao.training.targets.face_mesh import FaceMesh
from mogao.training.targets.faces import EYES, IRISES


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
