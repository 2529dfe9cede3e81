"""The small copy of a picture from which its colours are sampled, in its own space and at full depth."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mogao.color.clusters import Clusters, cluster_colors
from mogao.conservation.gamut import gamut_of, in_scanner_rgb
from mogao.conservation.grain import smoothed
from mogao.errors import MogaoError
from mogao.media import profiles
from mogao.media.arrays import join
from mogao.media.masks import Mask, MaskStack
from mogao.media.pictures import Picture

_PROXY_SIDE = 1280
_SAMPLES = 12_000
_CLUSTERS = 160
_PURITY = 8  # A reduced pixel that is partly lost counts as its intact share to this power.


class Proxy:
    """A small copy of a picture, of its masks and of its losses, each read once."""

    def __init__(self, picture: Picture, masks: Sequence[Mask | None] = (), losses: Mask | None = None) -> None:
        self.picture, self.masks, self.losses, self.gamut = picture, masks, losses, gamut_of(picture)
        scale = min(_PROXY_SIDE / max(picture.size), 1)
        self.size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
        self.lost: np.ndarray | float = losses.reduced(*self.size) if losses else 0.0
        if losses and np.min(self.lost) == 1:
            raise MogaoError(f"{losses.picture.name}: the losses are white all over, so no paint is left to recolour")

    @cached_property
    def pixels(self) -> np.ndarray:
        # A sharper kernel would ring at every line, with colours that are not on the wall.
        return join(self.picture.strips(self.size, kernel="linear"), self.size[1])

    @cached_property
    def weights(self) -> list[ArrayLike]:
        return MaskStack(self.masks, self.size, whole=True)[0]

    def for_screen(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels in the picture's space -> uint8 in sRGB."""
        return profiles.to_8_bits(profiles.to_srgb(pixels, self.picture.profile))

    def sample(self, mask: ArrayLike = 1.0, smooth: bool = False) -> np.ndarray:
        """CIELAB [n, 3] of pixels that are not transparent, lost or masked out. Empty if there are none."""
        weights = np.ones(self.pixels.shape[:2]) * np.square(mask)  # A soft edge mostly shows the pigment next door.
        weights *= (1 - self.lost) ** _PURITY
        if self.picture.has_alpha:
            weights *= self.pixels[..., 3].clip(0)
        if not weights.any():
            return np.empty((0, 3))
        chosen = np.random.default_rng(0).choice(weights.size, _SAMPLES, p=weights.ravel() / weights.sum())
        if smooth:
            places, repeats = np.unique(chosen, return_inverse=True)
            marked = np.isin(np.arange(weights.size), places)
            return self.gamut.to_lab(smoothed(self.pixels, marked, self.lost)[repeats])
        return self.gamut.to_lab(self.pixels.reshape(weights.size, -1)[chosen, :3])


def summarize(samples: np.ndarray) -> Clusters:
    return cluster_colors(samples, _CLUSTERS) if len(samples) else Clusters(samples, np.empty(0))


def summarize_references(references: Sequence[Picture]) -> Clusters:
    """The colours of several pictures together. Each picture counts the same, whatever its size."""
    samples = [np.empty((0, 3))]
    for reference in references:
        samples.append(Proxy(in_scanner_rgb(reference)).sample())
        if not len(samples[-1]):
            raise MogaoError(f"the reference {reference.name} is transparent all over")
    return summarize(np.vstack(samples))
