"""The built-in styles, by name. Importing this loads no heavy library."""

import tomllib
from pathlib import Path

DEFAULT_STYLE = "dunhuang"

_TABLES = tomllib.loads((Path(__file__).parent.parent / "assets" / "styles.toml").read_text("utf-8"))
STYLES = {name: _TABLES.get(entry.get("like"), {}) | entry for name, entry in _TABLES.items()}
BUILT_IN: dict[str, str] = {name: entry["description"] for name, entry in STYLES.items()}
