import os
import shutil
import signal
import subprocess
import sys
import warnings
from importlib.resources import files

import pytest
from PIL import Image

from mogao import MogaoError
from mogao.cli.app import run
from mogao.cli.commands import styles
from mogao.styles.catalog import BUILT_IN


@pytest.mark.parametrize(
    ("error", "status", "line"),
    [
        (MogaoError("[red]a[/b]\n\x1b[2J.png is bad"), 1, r"error: [red]a[/b]\n\x1b[2J.png is bad"),
        (PermissionError(13, "Permission denied", "a.png"), 1, "error: a.png: Permission denied"),
        (MemoryError(), 1, "error: there is not enough memory"),
        (ModuleNotFoundError(name="huggingface_hub"), 1, 'error: this needs huggingface_hub: run pip install ".['),
        (ModuleNotFoundError(name="unheard.of"), 1, "error: this needs the Python package unheard,"),
        (signal.SIGINT, 130, "interrupted"),
        (signal.SIGTERM, 143, "interrupted"),
        (signal.SIGHUP, 129, "interrupted"),
        (UserWarning("mind the [gap]"), 0, "warning: mind the [gap]"),
    ],
)
@pytest.mark.filterwarnings("default")
def test_whatever_goes_wrong_is_one_line(monkeypatch, capsys, error, status, line):
    def command():
        if isinstance(error, signal.Signals):
            os.kill(os.getpid(), error)
        elif isinstance(error, Warning):
            warnings.warn(error, stacklevel=1)
        else:
            raise error

    monkeypatch.setattr(styles, "command", command)
    # A background job starts with these ignored.
    previous = {each: signal.signal(each, signal.default_int_handler) for each in (signal.SIGINT, signal.SIGHUP)}
    assert run(["styles"]) == status
    for number, handler in previous.items():
        signal.signal(number, handler)
    (said,) = capsys.readouterr().err.splitlines()
    assert said.startswith(f"mogao: {line}")


def test_a_hangup_does_not_stop_a_command_under_nohup(monkeypatch, capsys):
    monkeypatch.setattr(styles, "command", lambda: (os.kill(os.getpid(), signal.SIGHUP), print("caf\udce9")))
    previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    assert run(["styles"]) == 0
    signal.signal(signal.SIGHUP, previous)
    assert capsys.readouterr().out == "caf\\udce9\n"


def test_no_name_needs_to_be_utf_8(tmp_path, monkeypatch):
    (folder := tmp_path / "caf\udce9").mkdir()
    monkeypatch.chdir(folder)
    photo = Image.radial_gradient("L").resize((48, 48))
    Image.merge("RGB", [photo, photo.rotate(40), photo.point(lambda level: 255 - level)]).save("\udcff.png")
    shutil.copy(files("mogao") / "assets/dh-mamba.safetensors", "\udcff.safetensors")
    for command in [
        "learn @.png -o @.mogao",
        "stylize @.png --style @.mogao --model @.safetensors --mask @.png -o @.tif",
        "recolor @.png --reference @.tif -o @.jpg --save-lut @.cube --report @.html",
        "recolor @.png --lut @.cube -o @.webp",
    ]:
        assert run([word.replace("@", str(folder / "\udcff")) for word in command.split()]) == 0, command
    assert len(list(folder.glob("\udcff.*"))) == 8


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("paint", "paint"),
        ("stylize a.png", "--output"),
        ("stylize a -o b --strenght 1", "--strength"),
        ("stylize a -o b --size big", "--size"),
    ],
)
def test_wrong_usage_is_one_line(capsys, arguments, named):
    assert run(arguments.split()) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert named in said


@pytest.mark.parametrize(
    ("arguments", "shown", "spared"),
    [
        ("--help", ["stylize", "styles"], {"torch", "numba", "pyvips"}),
        ("--version", ["mogao 0."], {"torch", "numba", "pyvips"}),
        ("styles", [*BUILT_IN, "(default)"], {"torch", "numba", "pyvips"}),
        ("stylize missing.png -o out.png", ["No such file"], {"torch", "numba"}),
    ],
)
def test_quick_answers_do_not_wait_for_heavy_imports(tmp_path, arguments, shown, spared):
    command = [sys.executable, "-X", "importtime", "-m", "mogao", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & spared
    assert all(words in done.stdout + done.stderr for words in shown)
