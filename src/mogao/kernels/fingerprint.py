"""Keys for caches of what code produced, derived from that code's source."""

import hashlib
import re
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

# These patterns take a small share of the time that `ast` would, and every start pays for them.
_TYPES_ONLY = re.compile(r"^if TYPE_CHECKING:.*\n(?:(?:[ \t].*)?\n)*", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


def source_fingerprint(*modules: str) -> str:
    """A hexadecimal hash of the named modules, and of all that they import from their own package, however indirectly.

    Imports inside functions count, and those under `if TYPE_CHECKING:` do not. Data files and other packages do not
    count either. Each file is read once in a process, and is not imported.
    """
    hashes: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop()) not in hashes and (found := _read(name)):
            hashes[name] = found[0]
            waiting += found[1]
    return hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()


@cache
def _read(module: str) -> tuple[str, list[str]] | None:
    """A module's hash, and the names in its package that it imports. None for a name that has no source file."""
    package, *parts = module.split(".")
    for folder in getattr(import_module(package), "__path__", []):
        stem = Path(folder, *parts)
        for file, parent in (stem / "__init__.py", module), (stem.with_suffix(".py"), module.rpartition(".")[0]):
            if file.is_file():
                source = file.read_text("utf-8")
                names = [name for name in _imports(source, parent) if name.partition(".")[0] == package]
                return hashlib.sha256(source.encode()).hexdigest(), names
    return None


def _imports(source: str, parent: str) -> list[str]:
    """`from a import b` gives both a and a.b, as b may be a module."""
    found = []
    for origin, listed in _IMPORT.findall(_TYPES_ONLY.sub("", source)):
        names = re.findall(r"[\w.]+", listed)
        if origin:
            origin = resolve_name(origin, parent)
            names = [origin, *(f"{origin}.{name}" for name in names)]
        found += names
    return found
