"""Writing filled curves as SVG."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

import numpy as np

from mogao.media import checksum, provenance, vips
from mogao.media.rights import Rights
from mogao.storage import PathLike

_UNITS = 20  # to a pixel of the drawing. Whole numbers make the shortest paths.
_INKSCAPE = "http://www.inkscape.org/namespaces/inkscape"


class Group(NamedTuple):
    """Shapes of one colour, `#rrggbb`. Each is a list of rings, as `render.curves.trace` gives them."""

    name: str
    color: str
    shapes: Sequence[Sequence[np.ndarray]]


def write_svg(
    path: PathLike,
    groups: Iterable[Group],
    view: vips.Size,
    size: vips.Size,
    dpi: int | None,
    xmp: Mapping[str, Any],
    rights: Rights,
) -> None:
    """The curves fill a `view`, which is shown at `size` pixels. With a `dpi`, that is given in millimetres."""
    width, height = (f"{side / dpi * 25.4:.2f}mm" if dpi else side for side in size)
    with checksum.sealed(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="{_INKSCAPE}" width="{width}" height="{height}" '
            f'viewBox="0 0 {view[0] * _UNITS} {view[1] * _UNITS}" preserveAspectRatio="none" fill-rule="evenodd">\n'
            f"<metadata>{provenance.packet(xmp, rights).decode()}</metadata>\n"
        )
        for name, color, shapes in groups:
            label = quoteattr(name)
            file.write(f'<g id={label} inkscape:label={label} inkscape:groupmode="layer" fill={quoteattr(color)}>\n')
            file.writelines(f'<path d="{"".join(map(_ring, rings))}"/>\n' for rings in shapes)
            file.write("</g>\n")
        file.write("</svg>\n")


def _ring(points: np.ndarray) -> str:
    """Each curve is given from the end of the last. Rounding comes first, so that its errors do not add up."""
    whole = (points * _UNITS).round().astype(int)
    steps = whole[1:] - whole[:-1:3].repeat(3, axis=0)
    return f"M{whole[0, 0]} {whole[0, 1]}c{' '.join(map(str, steps.ravel().tolist()))}z".replace(" -", "-")
