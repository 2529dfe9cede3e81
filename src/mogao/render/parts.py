"""The parts of a painting, each as layers that render it alone."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.models.network import CLASSES
from mogao.render.layers import RenderLayers
from mogao.render.outlining import NO_INK

_FAR = 8.0  # as a signed distance, in pixels


def with_ink(layers: RenderLayers, ink: float = NO_INK) -> RenderLayers:
    """With this value all over the field of ink. By default there is then no line."""

    def inked(planes: Tensor) -> Tensor:
        return F.pad(planes[:, :3], (0, 0, 0, 0, 0, 1), value=ink).contiguous(memory_format=torch.channels_last)

    planes, ground = inked(layers.planes), layers.ground
    plain = planes if layers.plain is layers.planes else inked(layers.plain)
    return layers._replace(planes=planes, plain=plain, ground=ground and ground._replace(planes=inked(ground.planes)))


def ground_alone(layers: RenderLayers) -> RenderLayers:
    """The ground, as it goes on behind the subject, with no line."""
    assert layers.ground is not None
    return with_ink(layers._replace(ground=layers.ground._replace(cover=torch.full_like(layers.ground.cover, _FAR))))


def line_field(layers: RenderLayers) -> Tensor:
    """[batch, 1, h, w], above 0 on the line, whether that is the subject's or the ground's."""
    if layers.ground is None:
        return layers.planes[:, 3:]
    cover = layers.ground.cover
    return layers.planes[:, 3:].minimum(-cover).maximum(layers.ground.planes[:, 3:].minimum(cover))


def in_colors(layers: RenderLayers, colors: Tensor, line: Tensor, plaster: Tensor) -> RenderLayers:
    """The same line and wall, over these finished `colors`, [1, 3, h, w]. The line and the plaster are RGB."""
    planes = torch.cat([colors, line_field(layers)], 1).contiguous(memory_format=torch.channels_last)
    table = F.pad(torch.zeros_like(layers.table[..., :3]), (0, 1), value=1)
    surface = torch.cat([line[None], plaster[None], layers.surface[:, 6:]], 1)
    return layers._replace(planes=planes, plain=planes, table=table, surface=surface, ground=None)


def class_map(layers: RenderLayers, name: str) -> Tensor:
    """[batch, 1, about h / 8, about w / 8]: how likely each place is to show this. Some networks do not say."""
    if layers.classes is None:
        return layers.planes.new_zeros(len(layers.planes), 1, 1, 1)
    return layers.classes[:, CLASSES.index(name), None]
