import struct

import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401 - lets Pillow write JPEG XL
import pytest
import pyvips

from mogao.media import vips
from mogao.media.arrays import join
from mogao.media.pictures import open_picture

pillow_heif.register_heif_opener()

# Each space's colorants in D50 XYZ (one column a primary) and its gamma.
SPACES = {
    "adobe": ([[0.60974, 0.20528, 0.14919], [0.31111, 0.62567, 0.06322], [0.01947, 0.06087, 0.74457]], 2.2),
    "p3": ([[0.51512, 0.29198, 0.15710], [0.24120, 0.69225, 0.06657], [-0.00105, 0.04189, 0.78407]], 2.2),
    "prophoto": ([[0.79767, 0.13519, 0.03134], [0.28804, 0.71187, 0.00009], [0.0, 0.0, 0.82491]], 1.8),
}
SRGB = [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]]


class WideSpace:
    """An RGB space with its ICC profile and its arithmetic, both written out from the specification."""

    def __init__(self, name):
        self.matrix, self.gamma = np.array(SPACES[name][0]), SPACES[name][1]

        def fixed(values):
            return struct.pack(">3i", *(round(value * 65536) for value in values))

        white = fixed([0.9642, 1, 0.8249])
        tags = {b"wtpt": b"XYZ \0\0\0\0" + white}
        for letter, column in zip([b"r", b"g", b"b"], self.matrix.T, strict=True):
            tags[letter + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(column)
            tags[letter + b"TRC"] = struct.pack(">4s4xIH2x", b"curv", 1, round(self.gamma * 256))
        table, body, start = b"", b"", 132 + 12 * len(tags)
        for tag, data in tags.items():
            table, body = table + struct.pack(">4sII", tag, start + len(body), len(data)), body + data
        header = struct.pack(">I4xI12s12x4s28x12s48x", start + len(body), 0x2100000, b"mntrRGB XYZ ", b"acsp", white)
        self.profile = header + struct.pack(">I", len(tags)) + table + body

    def encode(self, srgb):
        """uint8 sRGB -> the same colours as uint8 in this space."""
        value = srgb / 255
        linear = np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92)
        own = linear @ np.linalg.solve(self.matrix, SRGB).T
        return (own.clip(0, 1) ** (1 / self.gamma) * 255).round().astype(np.uint8)


@pytest.fixture(params=list(SPACES))
def wide(request):
    return WideSpace(request.param)


@pytest.fixture
def scene():
    """uint8 [60, 90, 3]: smooth colours with no symmetry, and one hard edge."""
    y, x = np.mgrid[:60, :90]
    pixels = np.dstack([60 + 1.6 * x, 70 + 2 * y, 130 + 50 * np.sin(x / 9 + y / 14)]).astype(np.uint8)
    pixels[10:25, 15:40] = (190, 70, 60)
    return pixels


@pytest.fixture
def read():
    """A file's strips as one array."""

    def read(path):
        picture = open_picture(path)
        return join(picture.strips(), picture.height)

    return read


@pytest.fixture
def noise():
    def make(*shape, dtype=np.uint8):
        return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    return make


@pytest.fixture
def save_16(tmp_path):
    """Pillow cannot write 16-bit colour."""

    def save(name, pixels):
        image = pyvips.Image.new_from_array(pixels)
        image.copy(interpretation="grey16" if image.bands < 3 else "rgb16").write_to_file(str(tmp_path / name))
        return tmp_path / name

    return save


@pytest.fixture
def thin_strips(monkeypatch):
    """Small pictures then take the path of huge ones."""
    monkeypatch.setattr(vips, "STRIP_PIXELS", 700)
    monkeypatch.setattr("mogao.media.upright._HELD_IN_MEMORY", 1000)
