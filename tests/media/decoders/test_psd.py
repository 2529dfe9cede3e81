import struct
from functools import partial

import numpy as np
import pytest

from mogao import MogaoError
from mogao.media.pictures import open_picture

GREY, RGB, CMYK, LAB = 1, 3, 4, 9


def write_psd(path, pixels, mode=RGB, packed=True, resources=()):
    """A document with no layers, from Adobe's specification."""
    height, width, channels = pixels.shape
    blocks = b"".join(
        struct.pack(">4sH2xI", b"8BIM", code, len(data)) + data + bytes(len(data) % 2) for code, data in resources
    )
    rows = [row.astype(row.dtype.newbyteorder(">")).tobytes() for row in np.concatenate(np.moveaxis(pixels, 2, 0))]
    if packed:
        rows = [bytes([len(row) - 1]) + row for row in rows]
        rows = [struct.pack(">H", len(row)) for row in rows] + rows
    header = struct.pack(">4sH6xHIIHH4x", b"8BPS", 1, channels, height, width, 8 * pixels.itemsize, mode)
    path.write_bytes(header + struct.pack(">I", len(blocks)) + blocks + struct.pack(">4xH", packed) + b"".join(rows))
    return path


def alpha_identifiers(*numbers):
    """0 is the document's transparency, and any other is a saved selection."""
    return [(1053, struct.pack(f">{len(numbers)}I", *numbers))]


@pytest.fixture
def save(tmp_path):
    return partial(write_psd, tmp_path / "a.psd")


@pytest.mark.parametrize("selections", [0, 1, 2])
@pytest.mark.parametrize("mode", [GREY, RGB, CMYK])
@pytest.mark.parametrize(("dtype", "packed"), [(np.uint8, True), (np.uint16, False)])
def test_the_flattened_picture_is_read_without_its_selections(save, noise, read, selections, mode, dtype, packed):
    rgb = noise(20, 30, 3, dtype=dtype)
    rgb = rgb[..., [0, 0, 0]] if mode == GREY else rgb
    color = {GREY: [rgb[..., 0]], RGB: [rgb], CMYK: [rgb, ~(rgb[..., 0] * 0)]}[mode]
    stored = np.dstack([*color, *[rgb[..., 0] // 9] * selections])
    assert np.array_equal(read(save(stored, mode, packed, alpha_identifiers(*range(1, selections + 1)))), rgb)


def test_transparency_leaves_no_white_fringe(save, scene, read):
    alpha = np.tile(np.linspace(100, 255, 90).astype(np.uint8)[:, None], (60, 1, 1))
    on_white = (255 - (255 - scene) * (alpha / 255)).round().astype(np.uint8)
    pixels = read(save(np.dstack([on_white, alpha]), resources=alpha_identifiers(0)))
    assert np.abs(pixels.astype(int) - np.dstack([scene, alpha])).max() <= 1


def test_lab_and_metadata(save, scene, read, wide):
    assert np.abs(read(save(np.array([[[102, 128 + 15, 128 - 55]]], np.uint8), LAB)) - [63, 89, 185]).max() <= 1
    resolution = struct.pack(">IHH", 300 << 16, 1, 1) * 2
    picture = open_picture(save(scene, resources=[(1039, wide.profile), (1005, resolution)]))
    assert (picture.profile, picture.dpi) == (wide.profile, pytest.approx((300, 300)))


@pytest.mark.parametrize("packed", [False, True])
def test_what_is_not_whole_is_refused(save, scene, read, packed):
    path = save(scene, packed=packed)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(MogaoError, match="cut off or damaged"):
        read(path)
    no_composite = struct.pack(">IBIII", 1, 0, 0, 0, 1)
    with pytest.raises(MogaoError, match="Maximize Compatibility"):
        read(save(scene, packed=packed, resources=[(1057, no_composite)]))
