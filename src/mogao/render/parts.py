"""The parts of a painting, each as layers that render it alone."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.models.network import CLASSES
from mogao.render.contours import CONTOURS
from mogao.render.layers import RenderLayers, in_gray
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
    cover = CONTOURS.slope * layers.ground.cover
    return layers.planes[:, 3:].minimum(-cover).maximum(layers.ground.planes[:, 3:].minimum(cover))


def in_colors(layers: RenderLayers, planes: Tensor, line: Tensor, plaster: Tensor) -> RenderLayers:
    """The same wall, with these finished colours and this ink, [1, 4, h, w]. The line and the plaster are RGB."""
    planes = planes.contiguous(memory_format=torch.channels_last)
    surface = torch.cat([line[None], plaster[None], layers.surface[:, 6:]], 1)
    return layers.with_finished(planes)._replace(surface=surface)


def stencil(layers: RenderLayers, line: float, ground: float) -> RenderLayers:
    """The subject in black, with the line and the ground in these greys. Rendered unworn, it is a layer's alpha."""
    alone = in_colors(layers, in_gray(layers.planes, 0), torch.full([3], line), torch.zeros(3))
    return alone._replace(ground=layers.ground and layers.ground._replace(planes=in_gray(layers.ground.planes, ground)))


def class_map(layers: RenderLayers, name: str) -> Tensor:
    """[batch, 1, about h / 8, about w / 8]: how likely each place is to show this. Some networks do not say."""
    if layers.classes is None:
        return layers.planes.new_zeros(len(layers.planes), 1, 1, 1)
    return layers.classes[:, CLASSES.index(name), None]
