import errno
import os
import subprocess
import sys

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


WRITER = """
import sys
from mogao.storage import atomic
with atomic(sys.argv[1]) as temporary:
    temporary.write_text("whole")
    print(flush=True)
    input()
"""


def test_the_next_write_removes_a_killed_writers_files_and_spares_a_live_ones(tmp_path):
    def writer(name):
        command = [sys.executable, "-c", WRITER, tmp_path / name]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    with writer("live.txt") as live:
        lives = set(tmp_path.iterdir())
        for path in lives:
            os.utime(path, (0, 0))
        with writer("dead.txt") as dead:
            dead.kill()
        assert set(tmp_path.iterdir()) > lives
        with atomic(tmp_path / "next.txt"):
            pass
        assert set(tmp_path.iterdir()) == {*lives, tmp_path / "next.txt"}
        live.communicate(b"\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"live.txt": "whole", "next.txt": ""}


def test_a_partial_file_without_a_lock_is_removed_only_when_it_is_old(tmp_path):
    old, fresh, users = ".mogao-0123456789ab.jpg", ".mogao-ba9876543210.jpg", ".mogao-notes.txt"
    for name in old, fresh, users:
        (tmp_path / name).touch()
    for name in old, users:
        os.utime(tmp_path / name, (0, 0))
    with atomic(tmp_path / "a"):
        pass
    assert {path.name for path in tmp_path.iterdir()} == {fresh, users, "a"}
