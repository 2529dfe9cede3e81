"""What every network offers to the pipelines, which never ask which one they hold."""

from abc import ABC, abstractmethod

from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn

Encoding = dict[str, Tensor]
"""All that a network keeps of a style. Each tensor has a batch dimension, and encodings blend linearly."""

MANNER = ("line", "flatness", "strokes")
"""The traits of a style's hand that a network which draws is told, each from 0 to 1."""


class Config(BaseModel):
    """`draws=False` gives a finished picture, as in the papers. `draws=True` gives shapes in the photo's own colours
    and an ink channel, which `mogao.render` finishes with the style's pigments at any size."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    draws: bool = False


class Network(nn.Module, ABC):
    config: Config
    stride: int
    """Heights and widths must be multiples of this."""
    collections: tuple[str, ...] = ()
    """The styles that are in the weights themselves."""
    reads_texture = False
    """It takes marks from the style picture, and so must see them at the size that it was trained on."""

    def recall(self, collection: str) -> Encoding:
        """The encoding of one of `collections`."""
        raise KeyError(collection)

    @abstractmethod
    def encode(self, style: Tensor, manner: Tensor | None = None) -> Encoding:
        """`style` is [batch, 3, H, W] from 0 to 1. A network that draws also needs `manner`, [batch, len(MANNER)]."""

    @abstractmethod
    def forward(self, content: Tensor, encoding: Encoding, noise: Tensor | None = None) -> Tensor:
        """[batch, 3, H, W] from 0 to 1 -> RGB, not clamped.

        A network that draws also needs `noise`, [batch, 1, H, W], and adds a fourth channel: ink where it is above 0.
        """

    def draw(self, content: Tensor, encoding: Encoding, noise: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """`forward`, and from a network that leaves strokes and fine lines to its caller, where they go:
        `layers.brush.FIELDS` for each cell, then what `layers.tracery` wants."""
        return self(content, encoding, noise), None
