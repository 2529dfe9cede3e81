"""How far each pixel of a loss lies from surviving paint."""

import numpy as np
from numpy import float32 as f32

from mogao.kernels.jit import kernel


def distance_from(known: np.ndarray) -> np.ndarray:
    """bool [h, w] -> float32 pixels, by straight and diagonal steps, and so at most 8.3% over the true distance."""
    distance = np.pad(np.where(known, f32(0), f32(np.inf)), 1, constant_values=np.inf)
    _chamfer(distance)
    return distance[1:-1, 1:-1]


@kernel
def _chamfer(distance: np.ndarray) -> None:
    height, width = distance.shape
    for step in (1, -1):
        for y in range(1, height - 1) if step > 0 else range(height - 2, 0, -1):
            row, before = distance[y], distance[y - step]
            for x in range(1, width - 1) if step > 0 else range(width - 2, 0, -1):
                if row[x] > 0:
                    straight, diagonal = min(row[x - step], before[x]), min(before[x - 1], before[x + 1])
                    row[x] = min(row[x], straight + f32(1), diagonal + f32(2**0.5))
