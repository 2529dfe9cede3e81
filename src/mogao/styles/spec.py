"""A style as data, before any network has read it: from the catalogue, or from a picture."""

import hashlib
import math
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.palette import Palette, find_palette, sample_colors
from mogao.errors import MogaoError
from mogao.media.pictures import Picture
from mogao.models.catalog import SHIPPED
from mogao.models.network import Encoding, Network, StyleParams
from mogao.models.weights import load_weights
from mogao.render.layers import Modeling, Surface
from mogao.render.stroke_texture import TEXTURE_SOURCE_SIDE, make_stroke_texture
from mogao.styles.analysis import estimate_style_params, without_line
from mogao.styles.catalog import STYLES
from mogao.units import rgb

STYLE_SIDE = 256
"""A network reads a style picture at about this many pixels squared, which is the size that it trains at."""
_CPU = torch.device("cpu")


class StyleSpec(NamedTuple):
    """A style has either a `picture`, [1, 3, H, W] from 0 to 1, or a `network` that knows it as a `collection`.

    A `network` beside a picture is the one that draws that style best.
    """

    picture: Tensor | None
    params: StyleParams
    palette: Palette
    surface: Surface
    network: Network | None = None
    collection: str = ""
    designed: bool = False
    """The palette was chosen for painting with, and not found in a picture."""
    stored_texture: Tensor | None = None
    stored_encoding: tuple[str, Encoding] | None = None
    """A style file has only a quilt for its picture. These come from the real one, by the weights named."""
    modeling: Modeling = Modeling()

    def as_drawn(self, device: torch.device) -> "StyleSpec":
        """For the shipped weights: a pen sketch is drawn as the style `line` is, in its own ink on its own paper."""
        if self.network is not None or len(self.palette.pigments) > 1:
            return self
        line = built_in_spec("line", device)
        return line._replace(palette=self.palette, surface=self.surface._replace(mottle=0, wear=0))

    def network_input(self) -> tuple[Tensor, Tensor]:
        """The arguments of `Network.encode`."""
        assert self.picture is not None
        return _reduced(self.picture), torch.tensor([self.params])

    def stroke_texture(self) -> Tensor | None:
        if self.picture is None or not self.params.strokes:
            return None
        texture = make_stroke_texture(self.picture.detach()) if self.stored_texture is None else self.stored_texture
        return self.params.strokes * texture

    def fingerprint(self) -> str:
        tensors = [*self.palette, torch.tensor([*self.params, *self.surface, *self.modeling])]
        tensors += [x for x in (self.picture, self.stored_texture) if x is not None]
        tensors += self.stored_encoding[1].values() if self.stored_encoding else []
        tensors += self.network.state_dict().values() if self.network else []
        return hashlib.sha256(
            b"".join(x.detach().cpu().numpy().tobytes() for x in tensors) + self.collection.encode()
        ).hexdigest()


def built_in_spec(name: str, device: torch.device = _CPU) -> StyleSpec:
    """A style that is not a collection is shown to its network as stripes, each as wide as its pigment's share."""
    entry = STYLES[name]
    pigments, sources, shares = zip(*entry["pigments"], strict=True)
    strength = torch.tensor(entry["transport_strength"])
    palette = Palette(_rgb(*pigments), _rgb(*sources), torch.tensor(shares) / sum(shares), strength)
    surface = Surface.of(_rgb(entry["ink"])[0], _rgb(entry["plaster"])[0], entry["mottle"], entry["wear"])
    params = StyleParams._make(float(entry.get(key, 0)) for key in StyleParams._fields)
    if "weights" in entry:
        return StyleSpec(None, params, palette, surface, _packaged(entry["weights"], device), name, designed=True)
    places = (torch.arange(STYLE_SIDE) + 0.5) / STYLE_SIDE
    stripes = palette.pigments[torch.searchsorted(palette.shares.cumsum(0), places)]
    picture = stripes.T[None, :, None].repeat(1, 1, STYLE_SIDE, 1)
    network, modeling = _packaged(entry["drawn_by"], device), Modeling._make(entry.get(x, 0) for x in Modeling._fields)
    return StyleSpec(picture, params, palette, surface, network, designed=True, modeling=modeling)


def picture_spec(picture: Picture) -> StyleSpec:
    return pixel_spec(style_pixels(picture))


def style_pixels(picture: Picture) -> np.ndarray:
    """The part of a picture that shows its style, at the size at which it is read."""
    shape = min(max(math.sqrt(picture.width / picture.height), 1 / 4), 4)
    side = min(max(math.sqrt(picture.width * picture.height), STYLE_SIDE), TEXTURE_SOURCE_SIDE)
    pixels = picture.reduced(*(16 * round(side * factor / 16) for factor in (shape, 1 / shape)))
    if picture.has_alpha and not pixels[..., 3].any():
        raise MogaoError(f"{picture.name} is wholly transparent, so it has no style to take")
    return _without_margin(pixels)


def as_tensor(pixels: np.ndarray) -> Tensor:
    return torch.from_numpy(pixels[..., :3] / np.float32(255)).permute(2, 0, 1)[None]


def pixel_spec(pixels: np.ndarray) -> StyleSpec:
    """uint8 [h, w, 3|4], whose sides are multiples of 16."""
    picture = as_tensor(pixels)
    palette = find_palette(sample_colors(pixels, 64).visible())
    small = _reduced(picture)
    params, surface = estimate_style_params(small, palette)
    return StyleSpec(picture, params, without_line(small, palette), surface)


@cache
@torch.inference_mode(False)
def _packaged(name: str, device: torch.device) -> Network:
    """The collections of one file share its network, so a blend of them runs it once."""
    return load_weights(SHIPPED.with_stem(name)).to(device)


def _without_margin(pixels: np.ndarray) -> np.ndarray:
    """A scan's plain or transparent border would pass for the painter's ground. Sides stay multiples of 16."""
    for axis in (0, 1):
        lines = np.moveaxis(pixels, axis, 0)
        plain = np.abs(lines[:, ::4] - lines[0, 0].astype(np.int16)).max((1, 2)) < 6
        if pixels.shape[2] == 4:
            plain |= lines[..., 3].max(1) == 0
        first, last = plain.argmin(), len(plain) - plain[::-1].argmin()
        kept = (last - first - 4) // 16 * 16  # less the rim that resizing has blurred
        if first and last < len(plain) and kept >= 64:
            pixels = pixels.take(np.arange(kept) + (first + last - kept) // 2, axis)
    return pixels


def _reduced(picture: Tensor) -> Tensor:
    """To no more than about STYLE_SIDE pixels squared."""
    factor = STYLE_SIDE / math.sqrt(picture.shape[2] * picture.shape[3])
    size = [16 * round(length * factor / 16) for length in picture.shape[2:]]
    return F.interpolate(picture, size, mode="bicubic", antialias=True).clamp(0, 1) if factor < 0.95 else picture


def _rgb(*colors: str) -> Tensor:
    return torch.tensor([rgb(color) for color in colors])
