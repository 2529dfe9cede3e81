import io

import numpy as np
import pytest
import pyvips
from PIL import Image

from mogao import MogaoError
from mogao.media.pictures import open_picture


def odd_scan_parameters(data):
    end = data.index(b"\xff\xda") + 14
    return data[: end - 3] + bytes(3) + data[end:]


QUIRKS = {
    "none": lambda data: data,
    "stray bytes in the header": lambda data: data.replace(b"\xff\xdb", b"stray\xff\xdb", 1),
    "an unknown version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\3"),
    "stray bytes before the end": lambda data: data[:-2] + b"stray" * 9 + data[-2:],
    "bytes after the end": lambda data: data + b"more",
    "odd scan parameters": odd_scan_parameters,
    "padding before a restart": lambda data: data.replace(b"\xff\xd0", b"padding" * 3 + b"\xff\xd0", 1),
}


@pytest.mark.parametrize(
    ("quirk", "progressive"), [*((quirk, False) for quirk in QUIRKS), *((quirk, True) for quirk in list(QUIRKS)[:5])]
)
def test_a_quirk_is_read_and_hides_no_loss(tmp_path, scene, read, thin_strips, quirk, progressive):
    path, options = tmp_path / "a.jpg", {"restart_marker_rows": 1} if "restart" in quirk else {}
    Image.fromarray(scene).resize((180, 120)).save(path, quality=95, progressive=progressive, **options)
    data, expected = path.read_bytes(), read(path)
    path.write_bytes(QUIRKS[quirk](data))
    assert np.array_equal(read(path), expected)
    assert np.array_equal(open_picture(path).reduced(180, 120), expected)

    path.write_bytes(QUIRKS[quirk](data[: len(data) * 2 // 3] + data[-2:]))
    for attempt in read, lambda path: open_picture(path).reduced(36, 24):
        with pytest.raises(MogaoError, match="cut off or damaged"):
            attempt(path)


def test_ultra_hdr_is_read_as_viewers_show_it_and_refused_if_damaged(tmp_path, scene, read):
    path = tmp_path / "a.jpg"
    data = (pyvips.Image.new_from_array(scene, interpretation="srgb").colourspace("scrgb") * 2).uhdrsave_buffer(Q=95)
    assert pyvips.Image.new_from_buffer(data, "").get("vips-loader").startswith("uhdr")
    path.write_bytes(data)
    assert np.abs(read(path).astype(int) - Image.open(io.BytesIO(data))).mean() < 1
    start, end = data.index(b"\xff\xda"), data.index(b"\xff\xd9")
    middle = (start + end) // 2
    path.write_bytes(data[:middle] + b"\xff\xd3" + data[middle + 2 :])
    with pytest.raises(MogaoError, match="cut off or damaged"):
        read(path)
