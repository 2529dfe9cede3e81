"""A scan and the state of each of its pixels, at full size and at each halving."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.conservation.restoration.inference import PROMPT
from mogao.conservation.restoration.raster import Box, Raster, inside, shrunk
from mogao.media import vips
from mogao.media.pictures import Picture
from mogao.storage import Progress

INTACT, LOST, HIDDEN = range(3)
"""A transparent pixel is hidden: it is neither evidence nor filled."""
_TRIED, _SAMPLES = 192, 48


@dataclass
class Wall:
    """`pixels` is [height, width, 3|4] in the picture's own space and depth, and `state` is [height, width]."""

    pixels: Raster
    state: Raster
    counts: np.ndarray
    """Of the pixels in each state."""
    is_grey: bool

    @classmethod
    def read(cls, picture: Picture, losses: Iterable[np.ndarray] | None, progress: Progress) -> "Wall":
        """`losses` is a bool array for each of the picture's strips."""
        shape = picture.height, picture.width
        pixels = Raster((*shape, 3 + picture.has_alpha), picture.dtype)
        wall = cls(pixels, Raster(shape, np.uint8), np.zeros(3, int), is_grey=True)
        for (_, strip), box, lost in zip(
            picture.strips(), pixels.bands(), losses or repeat(np.array(False)), strict=False
        ):
            state = np.broadcast_to(lost, strip.shape[:2]).astype(np.uint8)
            if picture.has_alpha:
                state[strip[..., 3] <= 0] = HIDDEN
            wall._store(box, strip, state)
            wall.is_grey = wall.is_grey and not ((strip[..., 1:3] != strip[..., :1]).any(2) & (state == INTACT)).any()
            progress(box[0].stop / picture.height)
        return wall

    def halved(self) -> "Wall":
        """A pixel is intact if any of its four is, and has the mean colour of those. All others are lost."""
        shape = tuple(-(-n // 2) for n in self.state.shape)
        half = Wall(Raster((*shape, 3), self.pixels.dtype), Raster(shape, np.uint8), np.zeros(3, int), self.is_grey)
        for box in self.state.tiles():
            known = plane(self.state[box] == INTACT)
            total, weight = (F.avg_pool2d(x, 2, ceil_mode=True) for x in (self.rgb(box) * known, known))
            pixels = to_pixels(total / weight.clamp(min=1e-6), self.pixels.dtype)
            half._store(shrunk(box, 2), pixels, (weight[0, 0] == 0).numpy())
        return half

    def rgb(self, box: Box) -> Tensor:
        return to_tensor(self.pixels[box])

    def paint(self, box: Box, rgb: Tensor) -> None:
        """The only way in which pixels change, and it changes none but the lost."""
        pixels, rgb = self.pixels[box], rgb.mean(1, keepdim=True) if self.is_grey else rgb
        np.copyto(pixels[..., :3], to_pixels(rgb, pixels.dtype), where=self.state[box][..., None] == LOST)
        self.pixels[box] = pixels

    def mask_strips(self) -> vips.Strips:
        """uint8 RGB, white where lost."""
        return ((top, np.dstack([(state == LOST) * np.uint8(255)] * 3)) for top, state in self.state.strips())

    @cached_property
    def samples(self) -> tuple[Tensor, Tensor]:
        """Patches from all over the wall, the most intact first: [n, 3, PROMPT, PROMPT], and where each is intact."""
        room = [max(n - PROMPT, 0) + 1 for n in self.state.shape]
        corners = np.random.default_rng(0).integers(room, size=(_TRIED, 2))
        boxes = [self.state.around((slice(y, y + PROMPT), slice(x, x + PROMPT)), 0) for y, x in corners.tolist()]
        boxes = sorted(boxes, key=lambda box: np.count_nonzero(self.state[box]))[:_SAMPLES]
        patches = torch.cat([torch.cat([self.rgb(box), plane(self.state[box] == INTACT)], 1) for box in boxes])
        patches = F.pad(patches, (0, PROMPT - patches.shape[3], 0, PROMPT - patches.shape[2]))
        return patches[:, :3], patches[:, 3:]

    def _store(self, box: Box, pixels: np.ndarray, state: np.ndarray) -> None:
        self.pixels[box], self.state[box] = pixels, state
        self.counts += [np.count_nonzero(state == kind) for kind in (INTACT, LOST, HIDDEN)]


def enlarged(raster: Raster, box: Box, factor: int, mode: str) -> Tensor:
    """`box` of a picture that is `factor` times as large as `raster`."""
    source = raster.around(shrunk(box, factor), 2)
    rows, columns = (slice(factor * span.start, factor * span.stop) for span in source)
    large = F.interpolate(to_tensor(np.atleast_3d(raster[source])), scale_factor=factor, mode=mode)
    return large[..., *inside(box, (rows, columns))]


def to_tensor(pixels: np.ndarray) -> Tensor:
    """[h, w, channels] -> [1, channels but alpha, h, w] from 0 to 1."""
    scaled = np.multiply(pixels[..., :3], 1 / vips.full_scale(pixels.dtype), dtype=np.float32)
    return torch.from_numpy(scaled)[None].permute(0, 3, 1, 2)


def to_pixels(rgb: Tensor, dtype: np.dtype) -> np.ndarray:
    pixels = rgb[0].clamp(0, 1).permute(1, 2, 0).numpy()
    return (pixels if dtype.kind == "f" else pixels * vips.full_scale(dtype) + 0.5).astype(dtype)


def plane(values: np.ndarray) -> Tensor:
    """[h, w] -> [1, 1, h, w] in float32."""
    return torch.from_numpy(values.astype(np.float32))[None, None]
