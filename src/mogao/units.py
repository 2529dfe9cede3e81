"""Colours, lengths and papers, as people type them. A parser raises `ValueError` with what it accepts."""

import math
import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

PRINT_DPI = 300
MOST_INKS = 24
MOST_PIXELS = 1_000_000
AUTO = "auto"
_MILLIMETRES = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4}
_A_SIDES, _B_SIDES = (1189, 841, 594, 420, 297, 210, 148, 105), (1414, 1000, 707, 500, 353, 250, 176, 125)
PAPERS: dict[str, tuple[float, float]] = {
    **{f"A{n}": (_A_SIDES[n], _A_SIDES[n + 1]) for n in range(7)},
    **{f"B{n}": (_B_SIDES[n], _B_SIDES[n + 1]) for n in range(7)},
    **{"letter": (279.4, 215.9), "legal": (355.6, 215.9), "tabloid": (431.8, 279.4)},
}
"""The longer and the shorter side, in millimetres."""


def parse_ground(given: Any) -> str | None:
    if given is None or (isinstance(given, str) and given.strip().lower() == AUTO):
        return given and AUTO
    if color := _color(given):
        return color
    raise ValueError("should be auto, or a colour in hex such as a03020")


def parse_palette(given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    listed = re.findall(r"[^\s,\uff0c;]+", given) if isinstance(given, str) else given
    inks = tuple(dict.fromkeys(map(_color, listed))) if isinstance(listed, Iterable) else ()
    if not 2 <= len(inks) <= MOST_INKS or not all(inks):
        raise ValueError(f"should be 2 to {MOST_INKS} different colours in hex, such as 1d1d1b,c0392b,f4ecd8")
    return inks


def rgb(color: str) -> tuple[float, ...]:
    """Of `#rrggbb`, from 0 to 1."""
    return tuple(level / 255 for level in bytes.fromhex(color.removeprefix("#")))


def parse_length(given: Any) -> int | str | None:
    """Pixels, or a printed length such as `420mm`, which has no pixels until it has a resolution."""
    if given is None:
        return None
    text = f"{float(given):f}" if isinstance(given, Real) and not isinstance(given, bool) else str(given).lower()
    if match := re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(mm|cm|m|in|px|)\s*", text):
        amount, unit = float(match[1]), match[2]
        if unit in _MILLIMETRES and 0 < amount <= MOST_PIXELS:
            return match[1] + unit
        if amount.is_integer() and 1 <= amount <= MOST_PIXELS:
            return int(amount)
    raise ValueError(f"should be 1 to {MOST_PIXELS} pixels, or a length in mm, cm, m or in, such as 420mm")


def pixels(length: str, dpi: int) -> int:
    amount = length.rstrip("cimn")
    return max(round(float(amount) * _MILLIMETRES[length.removeprefix(amount)] / _MILLIMETRES["in"] * dpi), 1)


def parse_paper(given: Any) -> str | None:
    names = {name.lower(): name for name in PAPERS}
    if given is None or (name := str(given).strip().lower()) in names:
        return given and names[name]
    raise ValueError("should be A0 to A6, B0 to B6, letter, legal or tabloid")


def fitted_to_paper(width: int, height: int, paper: str, dpi: int) -> int:
    """The longer side, in pixels, of the largest copy of a picture that fits on the paper, turned to suit it."""
    longer, shorter = (round(side / _MILLIMETRES["in"] * dpi) for side in PAPERS[paper])
    return min(longer, math.floor(shorter * max(width, height) / min(width, height)))


def _color(given: Any) -> str:
    """`#rrggbb`, or nothing. The # may be left out, since a shell takes it for a comment."""
    match = isinstance(given, str) and re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", given.strip().lower())
    return "#" + "".join(digit * (6 // len(match[1])) for digit in match[1]) if match else ""
