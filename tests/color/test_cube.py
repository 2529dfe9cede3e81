import av
import numpy as np
import pytest

from mogao import MogaoError
from mogao.color.cube import read_cube, write_cube
from mogao.color.lut import look_up

TABLE = np.random.default_rng(0).random((5, 5, 5, 3)).round(6)
ROWS = "0 0 0\n" * 8


@pytest.mark.parametrize(("dtype", "layout"), [(np.uint8, "rgb24"), (np.uint16, "rgb48le")])
def test_ffmpeg_makes_the_same_of_a_table_to_one_level(tmp_path, monkeypatch, dtype, layout):
    monkeypatch.chdir(tmp_path)
    white = np.iinfo(dtype).max
    pixels = np.random.default_rng(1).integers(0, white, (64, 64, 3), dtype, endpoint=True)
    pixels[0, :3] = [[0, 0, 0], [white, white, white], [white, 0, 0]]
    pixels[1:9, :, 1] = pixels[1:9, :, 0]  # On the faces that tetrahedra share.
    write_cube("wall.cube", TABLE, {"Note": "one line"})
    graph = av.filter.Graph()
    source = graph.add_buffer(width=64, height=64, format=layout, time_base="1/25")
    graph.link_nodes(source, graph.add("lut3d", file="wall.cube"), graph.add("buffersink")).configure()
    graph.push(av.VideoFrame.from_ndarray(pixels, format=layout))
    assert np.abs(graph.pull().to_ndarray(format=layout).astype(int) - look_up(TABLE, pixels)).max() <= 1


def test_a_table_and_its_notes_come_back(tmp_path):
    write_cube(tmp_path / "a.cube", TABLE, {"Note": "a: b"})
    table, notes = read_cube(tmp_path / "a.cube")
    np.testing.assert_array_equal(table, TABLE)
    assert notes == {"Note": "a: b"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "LUT_3D_SIZE"),
        ("LUT_3D_SIZE 999", "LUT_3D_SIZE"),
        ("LUT_1D_SIZE 8\n" + ROWS, "one-dimensional"),
        ("LUT_3D_SIZE 3\n" + ROWS, "8 rows of 27"),
        ("LUT_3D_SIZE 2\nDOMAIN_MAX 2 2 2\n" + ROWS, "from 0 to 1"),
        ("LUT_3D_SIZE 2\n" + "0 0 inf\n" * 8, "not finite"),
        ("LUT_3D_SIZE 2\n" + "0 0\n" * 8, "column"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, reason):
    (tmp_path / "a.cube").write_text(text)
    with pytest.raises(MogaoError, match=f"as a .cube table: .*{reason}"):
        read_cube(tmp_path / "a.cube")
