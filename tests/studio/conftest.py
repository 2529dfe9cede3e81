import shlex
import tempfile
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from PIL import Image

from mogao.cli.app import run
from mogao.pipelines.stylizer import Stylizer
from mogao.studio.server import listen, studio


@pytest.fixture(scope="session")
def stylizer():
    return Stylizer()


@pytest.fixture
def port(stylizer, tmp_path, monkeypatch):
    """A studio of this test's own, which keeps its files under server/. The test works in desk/."""
    for name in "server", "desk":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "desk")
    with monkeypatch.context() as patch, listen(0) as listener:
        patch.setattr(tempfile, "tempdir", str(tmp_path / "server"))
        with studio(stylizer) as server:
            patch.undo()
            thread = Thread(target=server.run, args=([listener],))
            thread.start()
            yield listener.getsockname()[1]
            server.should_exit = True
            thread.join()
    assert not list((tmp_path / "server").iterdir())


@pytest.fixture
def picture():
    def save(name, seed=0, size=(96, 64), mode="RGB", **options):
        colors = np.random.default_rng(seed).integers(0, 256, (3, 4, 4), np.uint8)
        image = Image.fromarray(colors if mode == "RGBA" else colors[..., :3]).resize(size, Image.BICUBIC)
        image.convert(mode).save(name, **options)
        return Path(name)

    return save


@pytest.fixture
def run_shown():
    """Run a command that the studio has shown, and give the file that it wrote."""

    def run_command(command):
        program, *arguments = shlex.split(command)
        assert program == "mogao" and run(arguments) == 0
        return Path(arguments[-1])

    return run_command
