import errno
import os

import pytest

from mogao import MogaoError
from mogao.storage import atomic, file_hash, protect_inputs


def test_a_file_is_replaced_only_when_the_new_one_is_whole(tmp_path):
    path = tmp_path / ("long" * 62 + ".txt")
    path.write_text("old")
    path.chmod(0o600)
    with atomic(path) as temporary:
        temporary.write_text("new")
        assert path.read_text() == "old"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("error", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), MogaoError)]
)
def test_a_failure_leaves_nothing(tmp_path, error, seen):
    with pytest.raises(seen), atomic(tmp_path / "a.txt") as temporary:
        temporary.write_text("half")
        raise error
    assert not list(tmp_path.iterdir())


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    for path, cause in [(tmp_path, "is a folder"), (tmp_path / "file/a.txt", "Not a directory")]:
        with pytest.raises(MogaoError, match=cause), atomic(path):
            pass


def test_an_input_is_known_under_any_name(tmp_path):
    source = tmp_path / "a"
    source.touch()
    (tmp_path / "soft").symlink_to(source)
    os.link(source, tmp_path / "hard")
    for name in "a", "soft", "hard", "missing/../a":
        with pytest.raises(MogaoError, match="would overwrite the input"):
            protect_inputs([source], [tmp_path / name])
    protect_inputs([source, tmp_path / "gone"], [tmp_path / "new"])


def test_the_hash_is_sha_256(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    assert file_hash(tmp_path / "a") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
