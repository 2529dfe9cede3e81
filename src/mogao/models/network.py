"""What every network offers to the pipelines, which never ask which one they hold."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple

import torch.nn.functional as F
from pydantic import BaseModel, ConfigDict, model_validator
from torch import Tensor, nn

from mogao.models.migration import migrate_config

Encoding = dict[str, Tensor]
"""All that a network keeps of a style. Each tensor has a batch dimension, and encodings blend linearly."""

CELL = 4
"""A stroke map, and a map of fine lines, have one value for each cell of this many pixels squared."""
STROKE_CHANNELS = 4
CLASSES = (
    *("other", "sky", "foliage", "grass", "water", "rock", "ground", "building", "animal"),
    *("skin", "hair", "clothes"),
)
"""The kinds of thing that a network may tell apart."""


class StyleParams(NamedTuple):
    """What a network that outputs layers is told about a style, besides its picture. Each is from 0 to 1."""

    line: float = 0.0
    """The weight of the contour."""
    flatness: float = 0.0
    """How much of the photo's shading and texture is taken out."""
    strokes: float = 0.0
    """0 for pigments that are laid flat, and 1 for mixed paint, whose strokes show."""


def line_width(weight: Tensor, line: Tensor | float) -> Tensor:
    """Half the width in pixels of a line of this `weight`, 0 to 1, in a style with this `StyleParams.line`."""
    return (0.25 + 0.75 * weight) * (0.3 + 1.7 * line)


class Drawing(NamedTuple):
    """The output of every network, and the input of `render.renderer.Renderer`."""

    planes: Tensor
    """[batch, 4, H, W]: `color` and `ink` in one tensor, since the fused kernels read them as one texel."""
    stroke_map: Tensor | None = None
    """[batch, STROKE_CHANNELS, H / CELL, W / CELL]: the strokes' orientation, as the cosine and sine of twice its
    angle, then their strength and their opacity."""
    fine_lines: Tensor | None = None
    """[batch, 1, H / CELL, W / CELL]: over a half where a fine line should follow the soft forms."""
    brush: Tensor | None = None
    """The traits of the `Brush` that lays the strokes. Without one, they come from the style picture."""
    line_width: Tensor | None = None
    """[batch, 1, H / CELL, W / CELL]: half the line's width in pixels. With it, `ink` says how likely a line is."""
    classes: Tensor | None = None
    """[batch, len(CLASSES), H / 2 / CELL, W / 2 / CELL]: the logits of what each place shows."""
    finished: bool = False
    """`color` is a finished picture, as in the papers, and takes no pigments, line or wall."""

    @classmethod
    def of_picture(cls, rgb: Tensor) -> "Drawing":
        return cls(F.pad(rgb, (0, 0, 0, 0, 0, 1), value=-1), finished=True)

    @property
    def color(self) -> Tensor:
        """RGB, not clamped. Unless the drawing is `finished`, these are shapes in the photo's own colours."""
        return self.planes[:, :3]

    @property
    def ink(self) -> Tensor:
        """A signed field, which is above 0 on a contour."""
        return self.planes[:, 3:]


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    output: Literal["picture", "layers"] = "picture"
    """A finished picture, as in the papers, or shapes and ink that the renderer colours at any size."""

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, config: Any) -> Any:
        return migrate_config(config) if isinstance(config, dict) else config


class Network(nn.Module, ABC):
    config: Config
    stride: int
    """Heights and widths must be multiples of this."""
    collections: tuple[str, ...] = ()
    """The styles that are in the weights themselves."""
    reads_texture = False
    """It takes marks from the style picture."""
    restores = False
    """It finds or fills a wall's losses, and cannot paint."""
    takes_stroke_texture = False
    """Its stroke map is filled with the style picture's own strokes."""

    @property
    def takes_gain(self) -> bool:
        """It keeps the photo's colours, so it may be shown a brighter photo, and its drawing be darkened again."""
        return self.config.output == "layers"

    def collection_encoding(self, collection: str) -> Encoding:
        """The encoding of one of `collections`."""
        raise KeyError(collection)

    @abstractmethod
    def encode(self, style: Tensor, style_params: Tensor | None = None) -> Encoding:
        """`style` is [batch, 3, H, W] from 0 to 1. Layers also need `style_params`, a `StyleParams` in each row."""

    @abstractmethod
    def forward(self, content: Tensor, encoding: Encoding, noise: Tensor | None = None) -> Drawing:
        """`content` is [batch, 3, H, W] from 0 to 1. Layers also need `noise`, [batch, 1, H, W]."""
