"""A style that a network has read, ready to paint with, and blends of such styles."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mogao.color.palette import ColorSample, Palette, boost_contrast
from mogao.errors import MogaoError
from mogao.models.network import Encoding, Network
from mogao.render.layers import Materials, Modeling, Surface
from mogao.render.pigments import fit_table
from mogao.styles.spec import StyleSpec

_LEAST_MIXING = 0.4
"""For a network that takes marks from the style picture, which wholly flat pigments would paint out."""


class EncodedStyle(NamedTuple):
    """One network's share in a style. Only a blend across networks has several."""

    network: Network
    encoding: Encoding
    stroke_texture: Tensor | None = None
    share: float = 1.0


class WeightedPalette(NamedTuple):
    """One palette's share in a style. `mixing` is that of `fit_table`."""

    palette: Palette
    mixing: float
    share: float = 1.0

    @classmethod
    def of(cls, spec: StyleSpec, reads_texture: bool) -> "WeightedPalette":
        if spec.designed:
            return cls(spec.palette, spec.params.strokes)
        least = _LEAST_MIXING * reads_texture
        return cls(boost_contrast(spec.palette), least + (1 - least) * spec.params.strokes)

    def table(self, photo: ColorSample) -> Tensor:
        return self.share * fit_table(self.palette, photo, self.mixing)


@dataclass(frozen=True, eq=False, repr=False)
class Style:
    """Made by `Stylizer.style` or `Stylizer.blend`. `model` is the fingerprint of the weights that encoded it."""

    parts: Sequence[EncodedStyle]
    palettes: Sequence[WeightedPalette]
    surface: Surface
    fingerprint: str
    model: str
    modeling: Modeling

    @property
    def stride(self) -> int:
        """Every part's network takes multiples of this."""
        return math.lcm(*(part.network.stride for part in self.parts))

    def materials(self, photo: ColorSample) -> Materials:
        """For a batch of this one photo. Each part has its own stroke texture to add."""
        table = torch.stack([palette.table(photo) for palette in self.palettes]).sum(0, keepdim=True)
        blank = all(len(own.palette.pigments) == 1 for own in self.palettes)
        return Materials(table, torch.tensor([self.surface]), None, self.modeling, blank)


def encode(spec: StyleSpec, network: Network, device: torch.device, model: str) -> Style:
    """`network` reads the style's picture. A style with its own uses that, unless this one knows the collection."""
    if spec.stored_encoding and spec.stored_encoding[0] == model:
        encoding = {key: x.to(device) for key, x in spec.stored_encoding[1].items()}
    elif not spec.collection:
        network = spec.network or network
        encoding = network.encode(*(x.to(device) for x in spec.network_input()))
    else:
        assert spec.network is not None
        network = network if spec.collection in network.collections else spec.network.to(device)
        encoding = network.collection_encoding(spec.collection)
    texture = spec.stroke_texture() if network.takes_stroke_texture else None
    part = EncodedStyle(network, encoding, None if texture is None else texture[None])
    palette = WeightedPalette.of(spec, network.reads_texture)
    return Style([part], [palette], spec.surface, spec.fingerprint(), model, spec.modeling)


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
        Modeling._make(np.dot([share for _, share in parts], [style.modeling for style, _ in parts]).tolist()),
    )


def _merged(parts: Sequence[EncodedStyle]) -> list[EncodedStyle]:
    """Encodings of one network blend before it runs."""
    merged: dict[Network, EncodedStyle] = {}
    for network, encoding, texture, share in parts:
        if old := merged.get(network):
            new = share / (share + old.share)
            encoding = {key: old.encoding[key].lerp(tensor, new) for key, tensor in encoding.items()}
            textures = [amount * x for x, amount in [(old.stroke_texture, 1 - new), (texture, new)] if x is not None]
            texture, share = torch.stack(textures).sum(0) if textures else None, share + old.share
        merged[network] = EncodedStyle(network, encoding, texture, share)
    return list(merged.values())
