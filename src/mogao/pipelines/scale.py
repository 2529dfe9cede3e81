"""How large the output is, and how large the picture that the network draws on."""

from collections.abc import Callable
from typing import Any

from mogao.settings import Settings

SMALLEST, OWN, LARGEST = 256, 512, 800
"""The working picture's longer side is the output's between SMALLEST and OWN, and reaches LARGEST at twice OWN."""
_WIDEST = 8 / 3  # A panorama is drawn like several pictures of this shape, side by side.
_MOST_PIXELS, _LONGEST = 3200**2, 2**15


def output_size(width: int, height: int, size: int | None) -> tuple[int, int]:
    """`size` is the longer side; None keeps the picture's own."""
    return (width, height) if size is None else _scaled(width, height, size / max(width, height))


def working_size(width: int, height: int, size: int | None = None, brush: float = 1) -> tuple[int, int]:
    """Strokes have a fixed size at the working size, so from 1024 px up they keep their proportion to the picture."""
    return _scaled(width, height, working_factor(width, height, size, brush))


def painted_size(size: tuple[int, int], settings: Settings) -> tuple[int, int]:
    """The output's size, for a picture of this one."""
    return output_size(*size, settings.longer_side(*size))


def drawn_size(size: tuple[int, int], settings: Settings) -> tuple[int, int]:
    """The working size, for a picture of this one."""
    return working_size(*size, settings.longer_side(*size), settings.brush)


def working_factor(
    width: Any, height: Any, size: int | None, brush: float, min: Callable = min, max: Callable = max
) -> Any:
    """An exported graph computes this too, with sides that are tensors, and a `min` and `max` for those."""
    longer, shorter = max(width, height), min(width, height)
    wanted = size or longer
    side = min(max(wanted, SMALLEST), OWN + (LARGEST - OWN) * min(max(wanted / OWN - 1, 0), 1))
    factor = side / brush / min(longer, shorter * _WIDEST)
    most_pixels = min(_MOST_PIXELS, 8 * (side / brush) ** 2)
    return min(factor, (most_pixels / (width * height)) ** 0.5, _LONGEST / longer)


def _scaled(width: int, height: int, factor: float) -> tuple[int, int]:
    return max(round(width * factor), 1), max(round(height * factor), 1)
