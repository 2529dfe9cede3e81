import os
import re
import webbrowser
from pathlib import Path
from queue import Queue
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest

from mogao.studio.secret import load_secret, opened_in_browser


def test_the_secret_is_private_and_lasts(tmp_path):
    secret = load_secret(tmp_path / "mogao")
    (path,) = (tmp_path / "mogao").iterdir()
    assert re.fullmatch("[0-9a-f]{32}", secret) and path.stat().st_mode & 0o777 == 0o600
    assert load_secret(tmp_path / "mogao") == secret != load_secret(tmp_path / "other")


@pytest.mark.parametrize("spoil", [lambda path: path.chmod(0o644), lambda path: path.write_bytes(b"")])
def test_a_secret_that_others_could_know_is_replaced(tmp_path, spoil):
    old = load_secret(tmp_path)
    spoil(tmp_path / "studio-secret")
    new = load_secret(tmp_path)
    assert len(new) == 32 and new != old and load_secret(tmp_path) == new


def test_a_secret_that_cannot_be_saved_still_serves(tmp_path):
    (tmp_path / "file").touch()
    assert len(load_secret(tmp_path / "file" / "mogao")) == 32


@pytest.mark.parametrize("home", [".", "missing"])
def test_the_browser_gets_the_secret_through_a_private_file(tmp_path, monkeypatch, home):
    opened = Queue()
    monkeypatch.setitem(os.environ, "HOME", str(tmp_path / home))
    monkeypatch.setattr(webbrowser, "open", opened.put)
    with opened_in_browser("http://127.0.0.1:3660/#secret=abcxyz"):
        argument = opened.get(timeout=60)
        path = Path(url2pathname(urlparse(argument).path))
        assert "abcxyz" not in argument and path.stat().st_mode & 0o777 == 0o600
        assert "url=http://127.0.0.1:3660/#secret=abcxyz" in path.read_text()
    assert not path.exists()
