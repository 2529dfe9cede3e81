"""What the HTML reports share."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np

from mogao.media import vips
from mogao.storage import PathLike, check_suffix


def report_path(path: PathLike) -> Path:
    return check_suffix(path, "report", ".html", ".htm")


def render_report(package: str, template: str = "report.html", /, **values: Any) -> str:
    """Fill in one of a package's Jinja2 templates, which may extend another. Every value is escaped."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(package, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)


def on_white(pixels: np.ndarray) -> np.ndarray:
    """uint8 [h, w, 3|4] -> [h, w, 3]."""
    return pixels if pixels.shape[2] == 3 else vips.to_array(vips.from_array(pixels).flatten(background=255))


def jpeg_url(pixels: np.ndarray) -> str:
    """sRGB [h, w, 3|4] from 0 to 255, as the `src` of a picture that the page itself holds."""
    image = vips.from_array(on_white(pixels.round().astype(np.uint8)))
    jpeg = image.jpegsave_buffer(Q=92, subsample_mode="off", keep="none")
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
