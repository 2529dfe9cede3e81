from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

from mogao.models.tflite import FOLDER, load_graph, sigmoid
from mogao.training.targets.convert_tflite import NETWORKS, convert, original
from mogao.training.targets.face_mesh import _load_tflite

pytestmark = pytest.mark.skipif(not find_spec("mediapipe"), reason="needs pip install --no-deps mediapipe==0.10.21")


@pytest.mark.parametrize(("name", "side"), [("face-detector", 192), ("pose", 256), ("selfie-segmenter", 256)])
def test_a_packaged_network_gives_what_litert_gives_for_the_original(name, side):
    pixels = np.asarray(Image.fromarray(astronaut()).resize((side, side)), np.float32) / 255
    expected = _load_tflite(original(name))(pixels)
    for number, [output] in zip(NETWORKS[name][1], load_graph(name)(pixels[None]), strict=True):
        output = np.moveaxis(output, 0, -1) if output.ndim == 3 else output
        np.testing.assert_allclose(output.ravel(), expected[number], rtol=0.005, atol=0.02)
        np.testing.assert_allclose(sigmoid(output.ravel()), sigmoid(expected[number]), atol=0.01)


@pytest.mark.parametrize("name", NETWORKS)
def test_the_conversion_makes_the_packaged_file_again(name, tmp_path):
    convert(original(name), tmp_path / "again", NETWORKS[name][1])
    assert (tmp_path / "again").read_bytes() == (FOLDER / f"{name}.safetensors").read_bytes()
