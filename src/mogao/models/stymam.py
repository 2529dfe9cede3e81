"""StyMam: patches, strip scans, CRSA and a decoder. It has no style encoder: it paints what it was trained on."""

import copy
from itertools import pairwise
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from mogao.layers.basic import Local, TokenNorm, along_rows, conv3, doubled, pointwise, zeroed
from mogao.layers.crsa import ChannelReweightedAttention
from mogao.layers.dsmb import ResidualStripGroup
from mogao.layers.refine import refine
from mogao.models.brush import Brush
from mogao.models.network import STROKE_CHANNELS, Config, Drawing, Encoding, Network


class StyMamConfig(Config):
    """The paper gives no sizes. `dims` are the widths at a half, a quarter, ... of the size; the last is scanned."""

    architecture: Literal["stymam"] = "stymam"
    dims: tuple[PositiveInt, ...] = Field(default=(64, 128), min_length=2)
    groups: PositiveInt = 2
    depth: PositiveInt = 2
    expand: PositiveInt = 2
    state: PositiveInt = 16
    skips: bool = False
    """Reach the scanned level by halvings that the decoder also sees, in place of one patch embedding."""
    collections: dict[str, Brush] = Field(default={"style": Brush()}, min_length=1)
    """Each has a few weights of its own. Only an output of layers uses the brush."""
    fine_lines: bool = False
    """Also say where fine lines go."""
    # The switches of §3.3.
    strip: NonNegativeInt = 4
    crsa: bool = True
    encoder: Literal["rdsmb", "vgg"] = "rdsmb"


class CollectionAdapter(nn.Module):
    """One collection's own weights: a scale and a shift for each level of the decoder, and factors for its brush."""

    def __init__(self, config: StyMamConfig, name: str) -> None:
        super().__init__()
        self.brush = config.collections[name]
        self.affine = nn.Parameter(torch.zeros(2, sum(config.dims)))
        self.factors = nn.Parameter(torch.zeros(len(Brush.model_fields)))

    def forward(self) -> Encoding:
        return {"affine": self.affine[None], "brush": self.brush.traits(self.factors)[None]}


class StyMam(Network):
    config: StyMamConfig

    def __init__(self, config: StyMamConfig) -> None:
        super().__init__()
        dims, dim = config.dims, config.dims[-1]
        self.config, self.stride, self.collections = config, 2 ** len(dims), tuple(config.collections)
        if config.skips:
            halvings = (nn.Sequential(conv3(a, b, stride=2), _local(b)) for a, b in pairwise(dims))
            self.embed = nn.ModuleList([nn.Sequential(nn.Conv2d(3, dims[0], 6, 2, 2), nn.ReLU(True)), *halvings])
        else:
            self.embed = nn.ModuleList([nn.Conv2d(3, dim, self.stride, self.stride)])
        self.groups = nn.Sequential(*(_group(config) for _ in range(config.groups)))
        self.attend = None
        if config.crsa:  # It is of the fourth degree in its input: the norm and a small start keep it in range.
            self.attend = nn.Sequential(TokenNorm(dim), ChannelReweightedAttention(dim), zeroed(pointwise(dim, dim)))
        self.levels = nn.ModuleList(_local(dim) for dim in dims)
        self.ups = nn.ModuleList(pointwise(coarse, fine) for fine, coarse in pairwise(dims))
        layers = config.output == "layers"
        self.head = nn.Sequential(zeroed(conv3(dims[0], 4 * (3 + layers))))
        self.to_stroke_map = zeroed(conv3(dims[1], STROKE_CHANNELS + config.fine_lines)) if layers else None
        self.adapters = nn.ModuleList(CollectionAdapter(config, name) for name in config.collections)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encode(self, style: Tensor, style_params: Tensor | None = None) -> Encoding:
        """The first collection, whatever the picture."""
        return {key: tensor.repeat_interleave(len(style), 0) for key, tensor in self.adapters[0]().items()}

    def collection_encoding(self, collection: str) -> Encoding:
        return self.adapters[self.collections.index(collection)]()

    def forward(self, content: Tensor, encoding: Encoding, noise: Tensor | None = None) -> Drawing:
        """A batch shares the first encoding's brush."""
        x, skips = (content * 4 - 2).contiguous(memory_format=torch.channels_last), []
        for embed in self.embed:
            skips.append(x := embed(x))
        x = self.groups(skips.pop())
        if self.attend is not None:
            x = x + self.attend(x)
        affines = encoding["affine"].split(list(self.config.dims), 2)
        for i in reversed(range(len(self.levels))):
            scale, shift = along_rows(affines[i], x).unbind(1)
            x = self.levels[i](torch.addcmul(shift, x, 1 + scale))
            if i:
                quarter, x = x, doubled(self.ups[i - 1](x))
                x = x.add_(skips.pop()) if skips else x
        out = self.head(x)
        if self.to_stroke_map is None:
            return Drawing.of_picture(F.pixel_shuffle(out, 2).float() + 0.5)
        maps = self.to_stroke_map(quarter).float().split(STROKE_CHANNELS, 1)
        return Drawing(refine(content, out), *maps)._replace(brush=encoding["brush"][0])

    def only(self, collection: str, name: str) -> "StyMam":
        """A copy that knows one collection, under a new name."""
        single = copy.deepcopy(self)
        single.config = self.config.model_copy(update={"collections": {name: self.config.collections[collection]}})
        single.collections, single.adapters = (
            (name,),
            nn.ModuleList([single.adapters[self.collections.index(collection)]]),
        )
        return single


def _local(dim: int) -> nn.Module:
    """At half size a narrow network does without: there convolutions cost the most."""
    return Local(dim, max(dim // 2, 32)) if dim > 16 else nn.Identity()


def _group(config: StyMamConfig) -> nn.Module:
    dim = config.dims[-1]
    if config.encoder == "vgg":
        return nn.Sequential(*(layer for _ in range(2 * config.depth) for layer in (conv3(dim, dim), nn.ReLU())))
    return ResidualStripGroup(dim, dim * config.expand, config.state, config.strip, config.depth)
