"""Three-dimensional lookup tables: [size, size, size, 3] of RGB from 0 to 1, indexed by red, green, blue."""

import numpy as np

from mogao.kernels.jit import kernel


def identity(size: int) -> np.ndarray:
    return np.moveaxis(np.indices((size, size, size)), 0, -1) / (size - 1)


def look_up(table: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """[..., 3|4] of any type -> the same, by tetrahedral interpolation as in ffmpeg. Alpha passes through."""
    whole = pixels.dtype.kind == "u"
    white = np.iinfo(pixels.dtype).max if whole else 1
    out = np.array(pixels, order="C")
    nodes = np.ascontiguousarray(table.reshape(-1, 3) * white + 0.5 * whole, np.float32)
    _look_up(out.reshape(-1, out.shape[-1]), nodes, len(table), np.float32(white))
    return out


@kernel
def _look_up(pixels: np.ndarray, nodes: np.ndarray, size: int, white: np.float32) -> None:
    zero, scale = np.float32(0), np.float32(size - 1) / white
    along_red, along_green = size * size, size
    across = along_red + along_green + 1
    for i in range(len(pixels)):
        r = min(max(np.float32(pixels[i, 0]), zero), white) * scale
        g = min(max(np.float32(pixels[i, 1]), zero), white) * scale
        b = min(max(np.float32(pixels[i, 2]), zero), white) * scale
        red, green, blue = min(int(r), size - 2), min(int(g), size - 2), min(int(b), size - 2)
        r, g, b = r - np.float32(red), g - np.float32(green), b - np.float32(blue)
        # From the cell's dark corner to its light one, along the axes in order of their fractions.
        most, least, middle = max(r, g, b), min(r, g, b), max(min(r, g), min(max(r, g), b))
        first = red * along_red + green * along_green + blue
        second = first + (along_red if r == most else along_green if g == most else 1)
        third = first + across - (1 if b == least else along_green if g == least else along_red)
        for c in range(3):
            p, q, s, t = nodes[first, c], nodes[second, c], nodes[third, c], nodes[first + across, c]
            pixels[i, c] = min(max(p + most * (q - p) + middle * (s - q) + least * (t - s), zero), white)
