import os
import signal
import subprocess
import sys
import warnings

import pytest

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
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    assert run(["styles"]) == status
    signal.signal(signal.SIGINT, previous)
    (said,) = capsys.readouterr().err.splitlines()
    assert said.startswith(f"mogao: {line}")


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
