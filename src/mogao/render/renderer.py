"""The one way from a network's drawing to pixels, for painting, export and training alike.

Each step has a reference in PyTorch, which has gradients and can be exported, and a fused back end with the same
signature. The fused one serves whenever it can.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mogao.color.filters import luma
from mogao.color.hsv import mix_hsv
from mogao.kernels.devices import fusable
from mogao.layers.basic import along_rows
from mogao.models.network import CELL, Drawing
from mogao.render import finish, finish_fused, strokes, strokes_fused
from mogao.render.brush import lay_strokes
from mogao.render.fine_lines import trace_fine_lines
from mogao.render.ground import coverage
from mogao.render.layers import Materials, RenderLayers, in_gray
from mogao.render.outlining import outlined, reweighted
from mogao.render.tones import without_drift
from mogao.render.wall import IDENTITY, Similarity
from mogao.settings import DEFAULTS, Settings


class Renderer(nn.Module):
    """`layers` does the work at the drawing's size, once. A call then finishes any rows, at any larger size.

    Without `clamp`, floating-point pixels may leave the range from 0 to 1, so that a loss can see it.
    """

    def __init__(self, settings: Settings = DEFAULTS, clamp: bool = True) -> None:
        super().__init__()
        self.settings, self.clamp = settings, clamp

    @staticmethod
    def layers(
        drawing: Drawing,
        photo: Tensor,
        noise: Tensor,
        materials: Materials,
        gain: Tensor | None = None,
        size: finish.Shape | None = None,
        settings: Settings = DEFAULTS,
        placement: Similarity = IDENTITY,
    ) -> RenderLayers:
        """`photo` and `noise` are what the network was given, and `size` is theirs before any padding.

        `gain`, [batch], is how much that photo had been brightened, which is undone here.
        The layers lie on the device of the materials.
        """
        height, width = size or (photo.shape[2], photo.shape[3])
        table, surface, texture, modeling, blank = materials
        with torch.autocast(photo.device.type, enabled=False):
            if drawing.line_width is not None:  # Its flat shapes are meant to lose the photo's shading.
                planes = outlined(drawing, photo, settings.line, modeling)
            else:
                planes = drawing.planes.clone() if drawing.finished else without_drift(drawing.planes, photo)
        if drawing.fine_lines is not None:
            planes[:, 3:] = trace_fine_lines(drawing.planes, drawing.fine_lines)
        if drawing.line_width is None and settings.line != 1:
            planes[:, 3:] = reweighted(planes[:, 3:], settings.line)
        if drawing.stroke_map is not None and drawing.brush is not None:
            planes = lay_strokes(planes, drawing.stroke_map, noise, drawing.brush)
        if gain is not None:
            planes = planes.mul_(along_rows(gain[:, None].pow(gain.new_tensor([-1, -1, -1, 0])), planes))
        planes = planes.to(table.device).contiguous(memory_format=torch.channels_last)
        with torch.autocast(planes.device.type, enabled=False):
            if drawing.stroke_map is not None and texture is not None:
                backend = strokes_fused if fusable(planes, drawing.stroke_map.cpu()) else strokes
                scale = strokes.texture_scale(height, width, settings.brush)
                planes = backend.lay_stroke_texture(planes, drawing.stroke_map.to(planes), texture, scale, placement)
        planes = plain = planes[..., : torch.sym_max(height, 2), : torch.sym_max(width, 2)]
        if drawing.finished:
            photo = photo[..., : planes.shape[2], : planes.shape[3]].to(planes)
            plain = planes + F.pad(photo - planes[:, :3] + luma(planes[:, :3] - photo), (0, 0, 0, 0, 0, 1))
            table, surface = 0 * table, 0 * surface
        elif blank:  # The table is exact only at its nodes, and this grey is one.
            planes = in_gray(planes, 0.5)
        classes = None
        if drawing.classes is not None:
            rows, columns = ((side + 2 * CELL - 1) // (2 * CELL) for side in (height, width))
            classes = drawing.classes[..., :rows, :columns].float().softmax(1).to(table.device)
        return RenderLayers(planes, plain, table, surface, placement, classes)

    def forward(
        self,
        layers: RenderLayers,
        size: finish.Shape | None = None,
        rows: range | None = None,
        dtype: torch.dtype = torch.float32,
        resize: Callable[[Tensor], Tensor] = lambda rgb: rgb,
    ) -> Tensor:
        """[batch, 3, rows, width] in sRGB. `strength` and masks are the compositor's, which has the full photo.

        `resize` comes before the HSV controls, since it would mix their channels.
        """
        settings, size = self.settings, size or (layers.planes.shape[2], layers.planes.shape[3])
        layers = layers.worn(settings.wear, settings.seed)
        shares = settings.hue, settings.saturation, settings.value
        with torch.autocast(layers.planes.device.type, enabled=False):
            if min(shares) == 1:
                return resize(_finished(layers.colored(settings.color), size, rows, dtype, self.clamp))
            old, new = (resize(_finished(layers.colored(share), size, rows)) for share in (0, settings.color))
            return finish.quantize(mix_hsv(old.contiguous(), new.contiguous(), *shares), dtype)


def _finished(
    layers: RenderLayers, size: finish.Shape, rows: range | None, dtype: torch.dtype = torch.float32, clamp: bool = True
) -> Tensor:
    backend = finish_fused if fusable(layers.planes, layers.table, layers.surface) else finish
    if layers.ground is None:
        return backend.finish(layers, size, rows, dtype, clamp)
    subject, ground = (backend.finish(part, size, rows) for part in (layers, layers.of_ground()))
    return finish.quantize(subject.lerp(ground, coverage(layers.ground.cover, size, rows)), dtype)
