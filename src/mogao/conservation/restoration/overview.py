"""A filled wall at the size of a screen."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from mogao.conservation.restoration.raster import TILE, shrunk
from mogao.conservation.restoration.wall import INTACT, LOST, Wall
from mogao.media import profiles, vips

_SIDE = 1280


class Overview(NamedTuple):
    """Each cell is the mean of `factor` × `factor` pixels."""

    pixels: np.ndarray
    """uint8 [h, w, 3|4] in sRGB."""
    intact: np.ndarray
    """[h, w]: the share of each cell that is intact."""
    lost: np.ndarray
    """[h, w]: the share that was filled. It is above 0 for a single pixel."""
    factor: int

    @classmethod
    def of(cls, wall: Wall, profile: bytes | None) -> "Overview":
        height, width, bands = wall.pixels.shape
        factor, white = -(-max(height, width) // _SIDE), vips.full_scale(wall.pixels.dtype)
        cells = np.empty((-(-height // factor), -(-width // factor), bands + 2), np.float32)
        for box in wall.state.tiles(factor * max(TILE // factor, 1)):
            pixels, state = wall.pixels[box].astype(np.float32) / white, wall.state[box]
            pixels[..., :3] *= pixels[..., 3:] if bands == 4 else 1
            planes = torch.from_numpy(np.dstack([pixels, state == INTACT, state == LOST]))[None].permute(0, 3, 1, 2)
            cells[shrunk(box, factor)] = F.avg_pool2d(planes, factor, ceil_mode=True)[0].permute(1, 2, 0)
        if bands == 4:
            cells[..., :3] /= cells[..., 3:4].clip(min=1e-6)
        deep = (cells[..., :bands].clip(0, 1) * 65535 + 0.5).astype(np.uint16)
        return cls(profiles.to_8_bits(profiles.to_srgb(deep, profile)), cells[..., -2], cells[..., -1], factor)
