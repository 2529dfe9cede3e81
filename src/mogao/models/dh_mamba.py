"""Dh-Mamba: two hierarchical Mamba encoders and a U-shaped decoder. Equation numbers are the paper's."""

from itertools import pairwise
from typing import Any, Literal, Self

import torch
import torch.nn.functional as F
from pydantic import NonNegativeInt, PositiveInt, model_validator
from torch import Tensor, nn

from mogao.color.hsv import statistics
from mogao.layers.basic import Local, along_rows, conv3, doubled, moments, pointwise, zeroed
from mogao.layers.cross_mamba import CrossMamba, Memory
from mogao.layers.hsv_modulator import BranchConditions, HSVModulator
from mogao.layers.refine import refine
from mogao.layers.ss2d import SS2D
from mogao.models.network import (
    CELL,
    CLASSES,
    STROKE_CHANNELS,
    Config,
    Drawing,
    Encoding,
    Network,
    StyleParams,
    line_width,
)


class DhMambaConfig(Config):
    """The defaults are the paper's §4.1. A level of depth 0 has convolutions and no scan."""

    architecture: Literal["dh-mamba"] = "dh-mamba"
    patch: Literal[2, 4] = 4
    dims: tuple[PositiveInt, ...] = (96, 192, 384)
    depths: tuple[NonNegativeInt, ...] = (2, 2, 2)
    decoder_depths: tuple[NonNegativeInt, ...] = (1, 1, 1)  # after CrossMamba, which makes two
    expand: PositiveInt = 2
    state: PositiveInt = 16
    code: PositiveInt = 64
    memory: Memory = "prefix"
    residual: bool = False
    """A finished picture is a change to the photo, so that a short run need not first learn to copy it."""
    stroke_map: bool = False
    """Also say where the style picture's own strokes go, and where fine lines do."""
    contours: bool = False
    """Say how likely a line is at each pixel, how heavy, and what each place shows. The renderer draws it."""
    texture_code: NonNegativeInt = 0
    """The width of a code for the style's texture, from which each level of the decoder mixes its filters."""
    restores: bool = False
    """Fill a wall's losses, which take the place of the noise, or find them. The style is intact paint of the same
    wall, so one encoder reads both."""
    convolutions: PositiveInt = 1
    """The pairs of convolutions in each level that has no scan."""
    # The switches of Tables 3 and 4.
    style_dynamics: bool = True
    hsv_modulator: bool = True
    cross_mamba: bool = True
    bidirectional: bool = True
    backward_prefix: bool = True
    modal_embedding: bool = True

    @model_validator(mode="after")
    def _one_entry_a_level(self) -> Self:
        if not 0 < len(self.dims) == len(self.depths) == len(self.decoder_depths):
            raise ValueError("dims, depths and decoder_depths need one entry for each level")
        if (self.stroke_map or self.contours) and not (
            self.output == "layers" and self.patch * 2 ** (len(self.dims) - 1) > CELL
        ):
            raise ValueError(f"these maps need an output of layers, and a level at 1/{2 * CELL} of the size")
        if self.restores and self.output != "layers":
            raise ValueError("a network that restores needs an output of layers")
        return self

    def mixer(self, dim: int, columns: bool, styled: bool = False, directions: int = 2) -> SS2D:
        code = self.code if styled and self.style_dynamics else 0
        return SS2D(dim, dim * self.expand, self.state, directions, columns, code)


def _hidden(dim: int) -> int:
    return max(dim // 2, min(dim, 32))


class Blocks(nn.Module):
    """Mamba blocks that scan rows and columns by turns. With none, only pairs of convolutions."""

    def __init__(self, config: DhMambaConfig, dim: int, depth: int, styled: bool = False) -> None:
        super().__init__()
        self.mixers = nn.ModuleList(config.mixer(dim, i % 2 == 1, styled) for i in range(depth))
        self.locals = nn.ModuleList(Local(dim, _hidden(dim)) for _ in range(depth or config.convolutions))

    def forward(self, x: Tensor, dynamics: Tensor | None = None, filter_mixture: Tensor | None = None) -> Tensor:
        for i, convolve in enumerate(self.locals):
            assert isinstance(convolve, Local)
            if self.mixers:
                x = x + self.mixers[i](x, None if dynamics is None else dynamics[:, i])
            x = convolve(x) if filter_mixture is None else convolve.styled(x, filter_mixture)
        return x


class Encoder(nn.Module):
    """Overlapping patches, then levels that each halve the size. Returns every level's features."""

    def __init__(self, config: DhMambaConfig, channels: int) -> None:
        super().__init__()
        embed = nn.Conv2d(channels, config.dims[0], 3 * config.patch, config.patch, config.patch)
        self.downs = nn.ModuleList([embed, *(conv3(a, b, stride=2) for a, b in pairwise(config.dims))])
        # At half size the convolutions are left to the decoder: there they cost the most.
        self.levels = nn.ModuleList(
            nn.ReLU(inplace=True) if config.patch * 2**i == 2 and depth == 0 else Blocks(config, dim, depth)
            for i, (dim, depth) in enumerate(zip(config.dims, config.depths, strict=True))
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        x = x.contiguous(memory_format=torch.channels_last)
        for down, level in zip(self.downs, self.levels, strict=True):
            features.append(x := level(down(x)))
        return features


class DecoderLevel(nn.Module):
    """Modulation by the style (Eq 12-13), CrossMamba (Eq 3-5), then style-aware blocks (Eq 7-8)."""

    def __init__(self, config: DhMambaConfig, level: int) -> None:
        super().__init__()
        dim = config.dims[level]
        self.affine = zeroed(nn.Linear(config.code, 2 * dim))  # how the style reaches Table 3's baseline
        self.hsv = HSVModulator(dim, config.code) if config.hsv_modulator else None
        self.cross = None
        if config.cross_mamba and config.depths[level]:
            mixer = config.mixer(dim, columns=True, styled=True, directions=1 + config.bidirectional)
            self.cross = CrossMamba(mixer, config.memory, config.backward_prefix, config.modal_embedding)
        self.blocks = Blocks(config, dim, config.decoder_depths[level], styled=True)
        self.hidden = _hidden(dim)
        self.to_filter_mixture = None
        if config.texture_code:
            self.to_filter_mixture = zeroed(nn.Linear(config.texture_code, self.hidden * (self.hidden + 1)))

    def encode(
        self, style: Tensor, code: Tensor, conditions: Tensor | None, branches: Tensor, texture: Tensor | None
    ) -> Encoding:
        encoding = {"affine": self.affine(code).unflatten(1, (2, -1)).float()}
        if self.to_filter_mixture is not None:
            mixture = self.to_filter_mixture(texture).unflatten(1, (self.hidden, -1))
            encoding["filter_mixture"] = mixture.float() / self.hidden**0.5
        if self.hsv is not None:
            increment, encoding["gates"] = self.hsv(conditions, branches)
            encoding["affine"] = encoding["affine"] + increment
        if self.cross is not None:
            encoding["cross_dynamics"] = self.cross.mixer.dynamics(code)
            encoding["states"] = self.cross.encode_prefix(style, encoding["cross_dynamics"])
        if mixers := [mixer for mixer in self.blocks.mixers if isinstance(mixer, SS2D)]:
            encoding["dynamics"] = torch.stack([mixer.dynamics(code) for mixer in mixers], 1)
        return encoding

    def forward(self, x: Tensor, encoding: Encoding) -> Tensor:
        scale, shift = along_rows(encoding["affine"], x).unbind(1)
        x = torch.addcmul(shift, x, 1 + scale)
        if self.cross is not None:
            x = self.cross(x, encoding["states"], encoding["cross_dynamics"])
        return self.blocks(x, encoding.get("dynamics"), encoding.get("filter_mixture"))


class TextureEncoder(nn.Module):
    """A code for a style's texture, from the statistics of every level. The style code learns from it too."""

    def __init__(self, config: DhMambaConfig) -> None:
        super().__init__()
        width, size = 2 * sum(config.dims), config.texture_code
        self.read = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * size), nn.GELU(), nn.Linear(2 * size, size), nn.LayerNorm(size)
        )
        self.from_code, self.to_code = nn.Linear(config.code, size), zeroed(nn.Linear(size, config.code))

    def forward(self, features: list[Tensor], code: Tensor) -> tuple[Tensor, Tensor]:
        texture = self.read(torch.cat([moments(x) for x in features], 1)) + self.from_code(code)
        return texture, code + self.to_code(texture)


class DhMamba(Network):
    config: DhMambaConfig

    def __init__(self, config: DhMambaConfig) -> None:
        super().__init__()
        self.config, self.stride = config, config.patch * 2 ** (len(config.dims) - 1)
        layers = config.output == "layers"
        channels = 4 if layers else 3
        self.content_encoder = Encoder(config, channels)
        self.style_encoder = None if config.restores else Encoder(config, 3)
        deepest = config.dims[-1]
        self.to_code = nn.Sequential(
            nn.LayerNorm(deepest), nn.Linear(deepest, 96), nn.GELU(), nn.Linear(96, config.code)
        )
        self.from_params = nn.Linear(len(StyleParams._fields), config.code) if layers else None
        self.conditions = BranchConditions(config.code) if config.hsv_modulator else None
        self.levels = nn.ModuleList(DecoderLevel(config, level) for level in range(len(config.dims)))
        self.ups = nn.ModuleList(pointwise(coarse, fine) for fine, coarse in pairwise(config.dims))
        width = config.dims[0] if config.patch == 2 else max(config.dims[0] // 2, 8)
        to_half: list[nn.Module] = []
        if config.patch == 4:  # all of the picture passes through these few channels, and a ReLU here dies early
            to_half = [conv3(config.dims[0], width), nn.Upsample(None, 2, "bilinear"), nn.LeakyReLU(0.2)]
        self.head = nn.Sequential(*to_half, zeroed(conv3(width, 4 * channels)))
        self.cells = CELL // config.patch - 1  # the level that has one place for each cell
        self.to_stroke_map = zeroed(conv3(config.dims[self.cells], STROKE_CHANNELS + 1)) if config.stroke_map else None
        self.to_line_weight = zeroed(pointwise(config.dims[self.cells], 1)) if config.contours else None
        self.to_classes = pointwise(config.dims[self.cells + 1], len(CLASSES)) if config.contours else None
        self.texture_encoder = TextureEncoder(config) if config.texture_code else None
        self.restores = config.restores
        self.reads_texture, self.takes_stroke_texture = bool(config.texture_code), config.stroke_map
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encode(
        self, style: Tensor, style_params: Tensor | None = None, branches: tuple[float, float, float] = (1, 1, 1)
    ) -> Encoding:
        """`branches` are the λ_b of Eq 13. Keys are `<level>.<name>`."""
        if self.style_encoder is None:
            features = self.content_encoder(F.pad(style * 4 - 2, (0, 0, 0, 0, 0, 1)))  # none of it is lost
        else:
            features = self.style_encoder(style * 4 - 2)
        code = self.to_code(features[-1].mean((2, 3)))  # Eq 6
        if self.from_params is not None and style_params is not None:
            code = code + self.from_params(style_params * 4 - 2)
        texture, code = (None, code) if self.texture_encoder is None else self.texture_encoder(features, code)
        conditions = None if self.conditions is None else self.conditions(code, statistics(style))  # Eq 9-11
        line = {"line": style_params[:, :1, None, None]} if self.config.contours and style_params is not None else {}
        return line | {
            f"{i}.{name}": tensor
            for i, level in enumerate(self.levels)
            if isinstance(level, DecoderLevel)
            for name, tensor in level.encode(features[i], code, conditions, style.new_tensor(branches), texture).items()
        }

    def forward(self, content: Tensor, encoding: Encoding, noise: Tensor | None = None) -> Drawing:
        source = (content * 4).sub_(2)
        if noise is not None and self.config.output == "layers":
            source = torch.cat([source.permute(0, 2, 3, 1), noise.permute(0, 2, 3, 1)], 3).permute(0, 3, 1, 2)
        skips = self.content_encoder(source)
        x, maps = skips.pop(), dict[str, Any]()
        for i in reversed(range(len(self.levels))):
            x = self.levels[i](x, {key.split(".")[1]: v for key, v in encoding.items() if key.startswith(f"{i}.")})
            maps |= self._maps(i, x, encoding)
            if skips:
                x = doubled(self.ups[i - 1](x)).add_(skips.pop())
        out = self.head(x)
        if self.config.output == "layers":
            return Drawing(refine(content, out), **maps)
        return Drawing.of_picture(F.pixel_shuffle(out, 2).float() + (content if self.config.residual else 0.5))

    def _maps(self, level: int, x: Tensor, encoding: Encoding) -> dict[str, Tensor]:
        """The fields of a `Drawing` that are read from this level of the decoder."""
        maps = {}
        if level == self.cells and self.to_stroke_map is not None:
            maps["stroke_map"], maps["fine_lines"] = self.to_stroke_map(x).float().split(STROKE_CHANNELS, 1)
        if level == self.cells and self.to_line_weight is not None:
            maps["line_width"] = line_width(self.to_line_weight(x).float().sigmoid(), encoding["line"])
        if level == self.cells + 1 and self.to_classes is not None:
            maps["classes"] = self.to_classes(x)
        return maps
