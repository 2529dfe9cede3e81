"""What the HTML reports share."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from mogao.storage import PathLike, check_suffix


def report_path(path: PathLike) -> Path:
    return check_suffix(path, "report", ".html", ".htm")


def render_report(package: str, **values: Any) -> str:
    """Fill in the Jinja2 template `report.html` of a package. Every value is escaped."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(files(package).joinpath("report.html").read_text(encoding="utf-8")).render(values)
