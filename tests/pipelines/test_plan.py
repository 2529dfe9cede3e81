from pathlib import Path

import pytest

from mogao import MogaoError
from mogao.pipelines.plan import is_folder_run, plan


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "one/a.jpg", "one/a.png", "one/sub/b.gif", "two/a.jpg", "empty/notes.txt":
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()


@pytest.mark.parametrize(
    ("inputs", "output", "names"),
    [
        (["one"], "out", ["a.jpg", "a.png", "sub/b.gif.png"]),
        (["one"], "one/sub", ["a.jpg", "a.png"]),
        (["one/sub"], "one", ["b.gif.png"]),
        (["two", "one/sub", "one/a.jpg", "one/a.jpg"], "out", ["two/a.jpg", "sub/b.gif.png", "a.jpg"]),
    ],
)
def test_the_tree_is_mirrored(inputs, output, names):
    assert [task.output for task in plan(inputs, output)] == [Path(output, name) for name in names]


def test_an_added_ending_does_not_take_another_pictures_name():
    Path("one/sub/b.gif.png").touch()
    assert [task.output.name for task in plan(["one/sub"], "out")] == ["b.gif.png.png", "b.gif.png"]


def test_pyramids_are_tiffs():
    assert [task.output.name for task in plan(["one"], "out", pyramid=True)] == ["a.jpg.tif", "a.png.tif", "b.gif.tif"]


@pytest.mark.parametrize(
    ("inputs", "output", "cause"),
    [
        (["one/a.jpg", "two/a.jpg"], "out", "would both be written to out/a.jpg"),
        (["one"], "out.png", "must be a folder"),
        (["one"], "empty/notes.txt", "must be a folder"),
        (["empty"], "out", "no pictures in empty"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(inputs, output, cause):
    with pytest.raises(MogaoError, match=cause):
        plan(inputs, output)


@pytest.mark.parametrize(("output", "folder"), [("b.png", False), ("two", True), ("new", True), ("v1.2/", True)])
def test_one_picture_goes_to_a_file_or_into_a_folder(output, folder):
    assert is_folder_run(["one/a.jpg"], output) == folder
