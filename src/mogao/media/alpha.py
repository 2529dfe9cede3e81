"""What lies under transparency."""

import numpy as np

from mogao.media import vips


def fill_hidden(pixels: np.ndarray) -> np.ndarray:
    """Replace the colour of fully transparent pixels with that of the visible ones around them. uint8 [h, w, 3|4].

    A filter or a network then meets neither what was hidden nor an edge where the picture has none.
    """
    if pixels.shape[2] == 3 or pixels[..., 3].all():
        return pixels
    height, width, _ = pixels.shape
    small = vips.to_array(vips.resize(vips.from_array(pixels), (-(-width // 4), -(-height // 4)), "linear"))
    weighted = np.dstack([small[..., :3], np.ones_like(small[..., 3])]) * small[..., 3:].astype(np.float32)
    spread = vips.resize(vips.from_array((_spread(weighted) + 0.5).astype(np.uint8)), (width, height), "linear")
    image = vips.from_array(pixels)
    return vips.to_array(image[3].ifthenelse(image, spread.bandjoin(0)))


def _spread(weighted: np.ndarray) -> np.ndarray:
    """[h, w, 4] of colour times weight, and weight -> [h, w, 3] of colour, from a coarser level where weight is 0."""
    height, width, _ = weighted.shape
    weight = weighted[..., 3:]
    color = weighted[..., :3] / np.maximum(weight, 1e-6)
    if weight.all() or height == width == 1:
        return color
    even = np.pad(weighted, [(0, height % 2), (0, width % 2), (0, 0)])
    coarse = _spread(even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2])
    return np.where(weight > 0, color, vips.to_array(vips.resize(vips.from_array(coarse), (width, height), "linear")))
