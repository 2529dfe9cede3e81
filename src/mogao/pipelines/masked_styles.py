"""The regions of a painting: which style goes through which mask."""

from collections.abc import Iterable
from typing import Any

from mogao.errors import MogaoError
from mogao.media.arrays import PictureLike
from mogao.media.masks import Mask, check_mask_count

MaskedStyle = tuple[Any, PictureLike | Mask | None]
"""A style, and the mask that it is painted through; None for the whole picture."""


def checked_regions(regions: Iterable[tuple[Any, Any]]) -> list[MaskedStyle]:
    if not (listed := list(regions)):
        raise MogaoError("there is no region to paint")
    if not all(isinstance(region, tuple | list) and len(region) == 2 for region in listed):
        raise MogaoError("each region is a pair of a style and a mask; the mask may be None")
    check_mask_count(len(listed))
    return listed
