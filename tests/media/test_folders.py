import pytest

from mogao import MogaoError
from mogao.media.folders import find_pictures


def test_pictures_are_found_in_natural_order_and_the_rest_is_passed_over(tmp_path):
    pictures = ["a.jpg", "a.png", "IMG_2.JPG", "img_10.jpg", "sub/²飞天 01.tif"]
    others = [".DS_Store", "._a.jpg", "Thumbs.db", "notes.txt", ".cache/a.png", "__MACOSX/a.png", "odd.jpg/notes"]
    for name in pictures + others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    assert find_pictures(tmp_path) == [tmp_path / name for name in pictures]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(MogaoError, match=r"no folder .*gone"):
        find_pictures(tmp_path / "gone")
