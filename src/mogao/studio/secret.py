"""The secret that keeps other users of the computer out of the studio."""

import html
import os
import re
import secrets
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp
from threading import Thread, Timer

_REDIRECT_SECONDS = 60


def load_secret(folder: Path) -> str:
    """The same from run to run, so that an open page outlives a restart. It is new each time if it cannot be saved."""
    path = folder / "studio-secret"
    with suppress(OSError):
        status = path.stat()
        is_private = os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
        if is_private and re.fullmatch(rb"[0-9a-f]{32}", saved := path.read_bytes()):
            return saved.decode()
    secret = secrets.token_hex(16)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        _private_file(secret, folder).replace(path)
    return secret


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Every user can read a browser's command line, so it is given a private file that leads on to `address`."""
    page = f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(address)}">'
    try:
        path = _private_file(page, Path.home(), ".html")  # A confined browser, such as a snap, has its own /tmp.
    except OSError:
        path = _private_file(page, None, ".html")
    removal = Timer(_REDIRECT_SECONDS, path.unlink, [True])
    removal.start()
    try:
        Thread(target=webbrowser.open, args=[path.as_uri()], daemon=True).start()  # A text browser would block.
        yield
    finally:
        removal.cancel()
        path.unlink(missing_ok=True)


def _private_file(text: str, folder: Path | None, suffix: str = "") -> Path:
    descriptor, name = mkstemp(suffix, "mogao-studio-", folder)
    with os.fdopen(descriptor, "w") as file:
        file.write(text)
    return Path(name)
