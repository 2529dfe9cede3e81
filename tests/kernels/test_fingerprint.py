"""Sources are really edited, in a temporary package."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import mogao
from mogao.kernels import fingerprint
from mogao.kernels.fingerprint import source_fingerprint

SOURCES = {
    "__init__.py": "",
    "main.py": """
from typing import TYPE_CHECKING

import toy.plain as renamed
from mogao.kernels.jit import kernel
from toy.parts import (  # a comment
    helper,
)

if TYPE_CHECKING:
    import toy.unrelated

    from toy import unrelated

from .parts.helper import SCALE


@kernel
def scaled(x):
    return SCALE * x


def later():
    from toy import lazy
""",
    "parts/__init__.py": "",
    "parts/helper.py": "from ..constants import BASE\nSCALE = 2 * BASE\n",
    "constants.py": "BASE = 1\n",
    "plain.py": "",
    "lazy.py": "import toy.main\n",
    "unrelated.py": "from toy.constants import BASE\n",
}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    for name, source in SOURCES.items():
        (tmp_path / "toy" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "toy" / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "toy"
    sys.modules.pop("toy", None)


def run(toy, **environment):
    """The kernel's value at 1, and whether it came from the disk."""
    code = "from toy.main import scaled as f; print((f(1), bool(f.stats.cache_hits)))"
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", code]
    return ast.literal_eval(subprocess.check_output(command, cwd=toy.parent, env=inherited | environment, text=True))


@pytest.mark.parametrize("name", SOURCES)
def test_the_fingerprint_follows_what_is_imported_and_nothing_else(toy, name):
    fingerprint._read.cache_clear()
    before = source_fingerprint("toy.main")
    (toy / name).write_text(SOURCES[name] + "NEW = 1\n")
    fingerprint._read.cache_clear()
    assert (source_fingerprint("toy.main") == before) == (name == "unrelated.py")


def test_no_import_in_mogao_is_missed():
    for file in Path(mogao.__file__).parent.rglob("*.py"):
        source = file.read_text("utf-8")
        tree, expected = ast.parse(source), set()
        tree.body = [node for node in tree.body if getattr(getattr(node, "test", None), "id", "") != "TYPE_CHECKING"]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                expected |= {prefix + alias.name for alias in node.names}
        assert expected <= set(fingerprint._imports(source, "mogao")), file


def test_a_kernel_is_compiled_again_only_after_a_change_to_what_it_imports(toy):
    # A file in the place of __pycache__ stops even root from writing there, as a read-only install stops others.
    (toy / "__pycache__").touch()
    home = {"HOME": str(toy.parent), "XDG_CACHE_HOME": str(toy.parent / "cache")}
    assert run(toy, **home) == (2, False)
    (toy / "unrelated.py").write_text("OTHER = 2\n")
    assert run(toy, **home) == (2, True)
    (toy / "constants.py").write_text("BASE = 5\n")
    assert run(toy, **home) == (10, False)


def test_a_kernel_runs_where_nothing_can_be_written(toy):
    (toy / "__pycache__").touch()
    assert run(toy, HOME=str(toy / "__pycache__"), XDG_CACHE_HOME=str(toy / "__pycache__")) == (2, False)
