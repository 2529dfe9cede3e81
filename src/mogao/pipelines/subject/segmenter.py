"""MediaPipe's selfie segmenter, which outlines a sitter well, but takes a cat or a cloud for one too."""

import numpy as np
from PIL import Image

from mogao.models.tflite import load_graph

Box = tuple[int, int, int, int]
"""(left, top, right, bottom)"""
_SIDE = 256


def segment(photo: Image.Image, box: Box | None = None) -> np.ndarray:
    """float32 [h, w]: how likely each pixel of the photo, or of a box in it, is to be of a person."""
    part = photo.crop(box) if box else photo
    pixels = np.asarray(part.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), np.float32) / 255
    [[[likely]]] = load_graph("selfie-segmenter")(pixels[None])
    return np.array(Image.fromarray(likely).resize(part.size, Image.Resampling.BILINEAR))


def bounds(region: np.ndarray) -> Box | None:
    """Of the true pixels."""
    rows, columns = np.flatnonzero(region.any(1)), np.flatnonzero(region.any(0))
    return (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if len(rows) else None


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """The intersection over the union of where two planes are above a half."""
    one, other = one > 0.5, other > 0.5
    return int(np.count_nonzero(one & other)) / max(int(np.count_nonzero(one | other)), 1)
