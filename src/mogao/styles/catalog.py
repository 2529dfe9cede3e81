"""The built-in styles, by name. Importing this loads no heavy library."""

import os
import tomllib
from pathlib import Path

from mogao.errors import MogaoError
from mogao.storage import PathLike

DEFAULT_STYLE = "dunhuang"

_TABLES = tomllib.loads((Path(__file__).parent.parent / "assets" / "styles.toml").read_text("utf-8"))
STYLES = {name: _TABLES.get(entry.get("like"), {}) | entry for name, entry in _TABLES.items()}
BUILT_IN: dict[str, str] = {name: entry["description"] for name, entry in STYLES.items()}


def check_style_path(style: PathLike) -> PathLike:
    """For a style that is not built in: refuse a folder, and a name that is no file's."""
    if not os.path.lexists(style):
        raise MogaoError(f"there is no style or file called {style}; the built-in styles are {', '.join(BUILT_IN)}")
    if Path(style).is_dir():
        raise MogaoError(f"{style} is a folder; give one picture, or make a style file of it with mogao learn")
    return style
