"""From a network's belief in contours to a drawing with its line, likeness and modelling."""

from functools import partial

import torch
from torch import Tensor

from mogao.kernels.devices import fusable
from mogao.layers.basic import doubled
from mogao.models.network import CLASSES, Drawing
from mogao.render import contours, contours_fused
from mogao.render.contours import CONTOURS
from mogao.render.layers import Modeling
from mogao.render.modeling import modeled

NO_INK = -1.0


def outlined(drawing: Drawing, photo: Tensor, line: float = 1, modeling: Modeling | None = None) -> Tensor:
    """The planes of a drawing whose ink says how likely a line is, with that line drawn `line` times as heavy."""
    assert drawing.line_width is not None and drawing.classes is not None
    classes = drawing.classes.float().softmax(1)
    skin, hair = (classes[:, CLASSES.index(name), None] for name in ("skin", "hair"))
    person = torch.cat([CONTOURS.likeness * (skin + hair), CONTOURS.hair_warmth * hair], 1)
    width = drawing.line_width * (1 - CONTOURS.skin_thinning * doubled(skin).square())
    backend = contours_fused if fusable(drawing.planes, photo, width, person) else contours
    draw = partial(backend.draw_contours, drawing.planes, photo, person=person)
    planes = draw(line * width)
    if modeling and any(modeling):
        ink = (planes if line == 1 else draw(width))[:, 3:]
        planes[:, :3] = modeled(planes[:, :3], ink, classes, modeling)
    if not line:
        planes[:, 3:] = NO_INK
    return planes


def reweighted(ink: Tensor, line: float) -> Tensor:
    """A field of ink whose lines are about `line` times as heavy."""
    return ink + 0.25 * (line - 1) if line else torch.full_like(ink, NO_INK)
