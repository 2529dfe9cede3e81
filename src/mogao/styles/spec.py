"""A style as data: what the network keeps of it, its pigments, and its wall."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.palette import Palette, find_palette, freshened
from mogao.errors import MogaoError
from mogao.layers.basic import along_rows
from mogao.layers.brush import FIELDS
from mogao.layers.fine_lines import traced
from mogao.media.pictures import Picture
from mogao.models.network import MANNER, Encoding, Network
from mogao.models.weights import SHIPPED, load_weights
from mogao.render.reference import Surface
from mogao.render.stroke_texture import PICTURE, make_swatch
from mogao.styles.analysis import read_hand
from mogao.styles.catalog import STYLES

SIDE = 256
"""A style picture is read at about this many pixels squared, which is the size that the networks train at."""


class Source(NamedTuple):
    """A style before any network has read it. `picture` is [1, 3, H, W] from 0 to 1.

    A style that was trained into a `network` of its own is that network's `collection`, and its picture is not read.
    """

    picture: Tensor
    manner: Tensor
    palette: Palette
    surface: Surface
    network: Network | None = None
    collection: str = ""
    designed: bool = False
    """The palette was chosen for painting with, and not found in a picture."""

    @property
    def pigments(self) -> "Pigments":
        return Pigments(self.palette if self.designed else freshened(self.palette), self.strokes)

    @property
    def thinned(self) -> "Pigments":
        """For a network that takes marks from the picture, which flat pigments would paint out."""
        return self.pigments if self.designed else self.pigments._replace(mixing=0.4 + 0.6 * self.strokes)

    @property
    def strokes(self) -> float:
        """0 for pigments that are laid flat, and 1 for mixed paint, whose strokes show."""
        return float(self.manner[MANNER.index("strokes")])

    def shown_to(self, network: Network) -> Tensor:
        """A network that draws is told the manner, so unless it reads the texture it needs only a glimpse."""
        return as_read(self.picture, SIDE // 2 if network.config.draws and not network.reads_texture else SIDE)

    def swatch(self) -> Tensor | None:
        return self.strokes * make_swatch(self.picture) if self.strokes else None

    def fingerprint(self) -> str:
        weights = self.network.state_dict().values() if self.network else ()
        parts = (self.picture, self.manner, *self.palette, torch.tensor(self.surface), *weights)
        return hashlib.sha256(b"".join(part.cpu().numpy().tobytes() for part in parts)).hexdigest()


class Part(NamedTuple):
    """One network's share in a style. Only a blend across networks has several."""

    network: Network
    encoding: Encoding
    swatch: Tensor | None = None
    share: float = 1.0

    def draw(self, photo: Tensor, noise: Tensor, gain: Tensor) -> tuple[Tensor, Tensor | None]:
        """Run the network. One that draws sees the photo brightened by `gain`, and its shapes are darkened again."""
        if not self.network.config.draws:
            return self.network.draw(photo, self.encoding, noise)
        drawing, fields = self.network.draw((photo * gain).clamp_(max=1), self.encoding, noise)
        if fields is not None:
            drawing[:, 3:] = traced(drawing, fields[:, FIELDS:])
            fields = fields[:, :FIELDS]
        return drawing.mul_(along_rows(gain.pow(gain.new_tensor([-1, -1, -1, 0])), drawing)), fields


class Pigments(NamedTuple):
    """One palette's share in a style. `mixing` is that of `fit_table`."""

    palette: Palette
    mixing: float
    share: float = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class Style:
    """Made by `Stylizer.style` or `Stylizer.blend`. `model` is the fingerprint of the weights that encoded it."""

    parts: Sequence[Part]
    palettes: Sequence[Pigments]
    surface: Surface
    fingerprint: str
    model: str


def built_in_source(name: str) -> Source:
    """The network is shown the pigments as stripes, each as wide as its share."""
    entry = STYLES[name]
    pigments, subjects, shares = zip(*entry["pigments"], strict=True)
    palette = Palette(
        _rgb(*pigments), _rgb(*subjects), torch.tensor(shares) / sum(shares), torch.tensor(entry["insistence"])
    )
    stripes = palette.pigments[torch.searchsorted(palette.shares.cumsum(0), (torch.arange(SIDE) + 0.5) / SIDE)]
    surface = Surface.of(_rgb(entry["ink"])[0], _rgb(entry["plaster"])[0], entry["mottle"], entry["wear"])
    manner = torch.tensor([float(entry.get(trait, 0)) for trait in MANNER])
    network = load_weights(SHIPPED.with_stem(entry["weights"])) if "weights" in entry else None
    picture = stripes.T[None, :, None].repeat(1, 1, SIDE, 1)
    return Source(picture, manner, palette, surface, network, name if network else "", designed=True)


def picture_source(picture: Picture) -> Source:
    shape = min(max(math.sqrt(picture.width / picture.height), 1 / 4), 4)
    side = min(max(math.sqrt(picture.width * picture.height), SIDE), PICTURE)
    pixels = picture.reduced(*(16 * round(side * factor / 16) for factor in (shape, 1 / shape)))
    if picture.has_alpha and not pixels[..., 3].any():
        raise MogaoError(f"{picture.name} is wholly transparent, so it has no style to take")
    return pixel_source(_without_margin(pixels))


def pixel_source(pixels: np.ndarray) -> Source:
    """uint8 [h, w, 3|4], whose sides are multiples of 16."""
    colors, weights = sample_colors(pixels, 64)
    rgb = torch.from_numpy(pixels[..., :3] / np.float32(255)).permute(2, 0, 1)[None]
    palette = find_palette(shaded(colors[weights >= weights.max() / 2]))
    manner, surface = read_hand(as_read(rgb), palette)
    return Source(rgb, manner, palette, surface)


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


def as_read(picture: Tensor, side: int = SIDE) -> Tensor:
    """A source's picture at no more than about `side` pixels squared."""
    factor = side / math.sqrt(picture.shape[2] * picture.shape[3])
    size = [16 * round(length * factor / 16) for length in picture.shape[2:]]
    return F.interpolate(picture, size, mode="bicubic", antialias=True).clamp(0, 1) if factor < 0.95 else picture


def shaded(colors: Tensor) -> Tensor:
    """One flat colour would paint the picture out, so it is given tints and shades. Other colours are left alone."""
    flatness = max(1 - float(colors.amax(0).sub(colors.amin(0)).max()) / 0.15, 0)
    return colors.lerp(torch.linspace(0, 1, len(colors))[:, None], 0.7 * flatness)


def sample_colors(pixels: np.ndarray | Tensor, side: int) -> tuple[Tensor, Tensor]:
    """uint8 [h, w, 3|4] -> a grid of its colours, [side², 3], and weights that add up to 1 and follow the alpha."""
    rows, columns = ((2 * torch.arange(side) + 1) * length // (2 * side) for length in pixels.shape[:2])
    grid = torch.as_tensor(pixels[rows[:, None], columns]).flatten(0, 1) / 255
    weights = grid[:, 3] + 1e-6 if pixels.shape[2] == 4 else torch.ones(side * side)
    return grid[:, :3], weights / weights.sum()


def blend(parts: Sequence[tuple[Style, float]]) -> Style:
    total = sum(weight for _, weight in parts)
    if not 0 < total < math.inf or any(weight < 0 for _, weight in parts):
        raise MogaoError("a blend needs weights of 0 or more, and not all 0")
    parts = [(style, weight / total) for style, weight in parts if weight]
    first = parts[0][0]
    if len(parts) == 1:
        return first
    return Style(
        _merged([part._replace(share=share * part.share) for style, share in parts for part in style.parts]),
        [own._replace(share=share * own.share) for style, share in parts for own in style.palettes],
        Surface._make(np.dot([share for _, share in parts], [style.surface for style, _ in parts]).tolist()),
        hashlib.sha256(repr([(style.fingerprint, share) for style, share in parts]).encode()).hexdigest(),
        first.model,
    )


def _merged(parts: Sequence[Part]) -> list[Part]:
    """Encodings of one network blend before it runs."""
    merged: dict[Network, Part] = {}
    for network, encoding, swatch, share in parts:
        if old := merged.get(network):
            new = share / (share + old.share)
            encoding = {key: old.encoding[key].lerp(tensor, new) for key, tensor in encoding.items()}
            swatches = [amount * x for x, amount in [(old.swatch, 1 - new), (swatch, new)] if x is not None]
            swatch, share = torch.stack(swatches).sum(0) if swatches else None, share + old.share
        merged[network] = Part(network, encoding, swatch, share)
    return list(merged.values())


def _rgb(*colors: str) -> Tensor:
    return torch.tensor([list(bytes.fromhex(color.removeprefix("#"))) for color in colors]) / 255
