"""A plain ground and halos behind the subject.

A distance is signed, in pixels of the drawing, and above 0 inside its shape.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mogao import units
from mogao.color.filters import blur, length, slopes
from mogao.color.opponent import IMPORTANCE, TO_OPPONENT
from mogao.render.contours import CONTOURS
from mogao.render.finish import Shape, sample_bilinear
from mogao.render.layers import Ground, RenderLayers
from mogao.render.outlining import NO_INK
from mogao.settings import Settings


class Head(NamedTuple):
    """In pixels of the drawing. `center` is x + iy."""

    center: complex
    radius: float

    def is_near(self, other: "Head") -> bool:
        """Whether the two are one head, found twice."""
        return abs(self.center - other.center) < 0.7 * max(self.radius, other.radius)

    def lies_on(self, belief: np.ndarray) -> bool:
        """Whether the nearest pixel to its middle is above a half."""
        row, column = np.clip([self.center.imag, self.center.real], 0, np.array(belief.shape) - 1).astype(int)
        return bool(belief[row, column] > 0.5)

    def scaled(self, factor: float) -> "Head":
        return Head(factor * self.center, factor * self.radius)


class Subject(NamedTuple):
    belief: np.ndarray
    """float32 [h, w], which is above a half on the subject."""
    heads: list[Head]
    is_cut_out: bool = False
    """Its outline is that of the alpha or the masks, so the ground lies outside them."""


class Border(NamedTuple):
    """The line that closes the subject. Lengths are in pixels of the drawing."""

    smoothing: float = 3.0
    cut_out_smoothing: float = 1.0
    half_width: float = 1.0
    inset: float = 0.7  # It lies this far inside the subject, so that none of the backdrop is left within it.
    rim: float = 3.0  # This near to it, the drawing's own lines are dropped and its colours come from further in.
    far: float = 6.0  # Distances are cut off here.


class Nimbus(NamedTuple):
    bands: tuple[tuple[float, str], ...] = (
        (1.0, "#f1e6cd"),  # shell white
        (0.955, "#963c2c"),  # red ochre
        (0.865, "#d5a95c"),  # yellow ochre
        (0.81, "#38527f"),  # lapis
        (0.745, "#7aa88d"),  # malachite
    )
    """From the rim inwards: each band's radius, and the colour that the style's pigment for it is nearest to."""
    radius: float = 1.62  # in radii of the head
    close_up_radius: float = 1.3  # A halo that would leave the picture shrinks to this.
    rise: float = 0.1  # of its middle above the head's, in those radii
    half_width: float = 0.7  # of its lines,
    full_line: float = 110.0  # which are finer in a halo of a smaller radius than this
    distinct: float = 0.15  # A band avoids a pigment that is nearer than this to its neighbour's.


BORDER, NIMBUS = Border(), Nimbus()
_KINDRED = 0.15  # Pigments within about this distance count together, as a style's ground is chosen.


def on_ground(
    layers: RenderLayers, subject: Subject, pigments: Tensor, shares: Tensor, settings: Settings
) -> RenderLayers:
    """With the ground and the halos that the settings ask for. `pigments` is the style's, [count, 3]."""
    heads, size = subject.heads if settings.halo else [], layers.planes.shape[2:]
    if not (settings.ground or heads) or subject.belief.shape != size:
        return layers
    color = None
    if settings.ground:
        auto = settings.ground == units.AUTO
        color = _main_pigment(pigments, shares) if auto else torch.tensor(units.rgb(settings.ground))
    planes, shown = _backdrop(size, color, heads, pigments, settings.line)

    # The ground reaches to the line's inner edge, and is all ink from its outer edge on.
    inside, half_width = border_distance(subject), settings.line * BORDER.half_width
    planes[:, 3:] = planes[:, 3:].maximum(CONTOURS.slope * (inside + half_width)) if settings.line else NO_INK
    ground = Ground(planes.contiguous(memory_format=torch.channels_last), shown.minimum(half_width - inside))
    rim = (0.5 + shown.minimum(BORDER.rim - inside)).clamp(0, 1)
    cleaned = _cleaned(layers.planes, rim)
    plain = cleaned if layers.plain is layers.planes else _cleaned(layers.plain, rim)
    return layers._replace(planes=cleaned, plain=plain, ground=ground)


def coverage(field: Tensor, size: Shape, rows: range | None = None) -> Tensor:
    """How much of each pixel, in some rows of a picture of this size, lies where a signed distance is above 0."""
    height, width = field.shape[2:]
    x = (torch.arange(size[1]) + 0.5) / size[1] * width - 0.5
    y = (torch.tensor(rows or range(size[0])) + 0.5) / size[0] * height - 0.5
    place = torch.stack(torch.meshgrid(x, y, indexing="xy")).expand(len(field), -1, -1, -1)
    return (0.5 + sample_bilinear(field, place) * (size[1] / width)).clamp(0, 1)


def border_distance(subject: Subject) -> Tensor:
    """From the middle of the line. It is a smooth level over its own slope, so that the line is even."""
    sigma = BORDER.cut_out_smoothing if subject.is_cut_out else BORDER.smoothing
    sharp = (4 * torch.from_numpy(subject.belief)[None, None] - 1.5).clamp(0, 1)
    level = torch.special.ndtri(blur(sharp, sigma).clamp(1e-4, 1 - 1e-4))
    distance = level / length(torch.cat(slopes(level), 1)).clamp(min=0.05 / sigma)
    return distance.clamp(-BORDER.far, BORDER.far) - BORDER.inset * (not subject.is_cut_out)


def _cleaned(planes: Tensor, rim: Tensor) -> Tensor:
    inner = 1 - rim + 1e-4
    colors = blur(planes[:, :3] * inner, BORDER.rim / 2) / blur(inner, BORDER.rim / 2)
    filled = torch.cat([colors, torch.full_like(rim, NO_INK)], 1)
    return planes.lerp(filled, rim).contiguous(memory_format=torch.channels_last)


def _backdrop(
    size: torch.Size, color: Tensor | None, heads: Sequence[Head], pigments: Tensor, line: float
) -> tuple[Tensor, Tensor]:
    """The planes of all that is behind the subject, and the distance within it."""
    bands, (height, width) = _band_pigments(pigments, color), size
    planes = torch.cat([bands[0] if color is None else color, torch.tensor([NO_INK])])[:, None, None].repeat(1, *size)
    shown = torch.full(size, -torch.inf if color is None else torch.inf)
    for center, head_radius in sorted(heads, key=lambda head: head.center.imag):  # Who stands lower is in front.
        center -= 1j * NIMBUS.rise * head_radius
        radius = min(NIMBUS.radius * head_radius, max(NIMBUS.close_up_radius * head_radius, min(size) / 2))
        half_width = line * NIMBUS.half_width * min(radius / NIMBUS.full_line, 1) ** 0.5
        rows, columns = (_span(at, radius + BORDER.far, n) for at, n in ((center.imag, height), (center.real, width)))
        y, x = (torch.arange(span.start, span.stop) + 0.5 for span in (rows, columns))
        away, part = torch.hypot(x - center.real, y[:, None] - center.imag), planes[:, rows, columns]
        part[3] = part[3].minimum(CONTOURS.slope * (away - radius))  # It hides the lines of a halo behind it.
        for (share, _), pigment in zip(NIMBUS.bands, bands, strict=True):
            inside = share * radius - away
            part[:3].lerp_(pigment[:, None, None], (0.5 + inside).clamp(0, 1))
            part[3] = part[3].maximum(CONTOURS.slope * (half_width - inside.abs()))
        shown[rows, columns] = shown[rows, columns].maximum(radius + half_width - away)
    planes[3].clamp_(min=NO_INK)
    return planes[None], shown.clamp(-BORDER.far, BORDER.far)[None, None]


def _span(middle: float, reach: float, length: int) -> slice:
    return slice(*(min(max(round(end), 0), length) for end in (middle - reach, middle + reach)))


def _main_pigment(pigments: Tensor, shares: Tensor) -> Tensor:
    """The one that, with those like it, covers most of the style."""
    return pigments[((-(_apart(pigments, pigments) / _KINDRED).square()).exp() @ shares).argmax()]


def _band_pigments(pigments: Tensor, ground: Tensor | None) -> list[Tensor]:
    chosen = [] if ground is None else [ground]
    for _, wanted in NIMBUS.bands:
        cost = _apart(torch.tensor([units.rgb(wanted)]), pigments)[0]
        if chosen:
            cost += _apart(chosen[-1][None], pigments)[0] < NIMBUS.distinct
        chosen.append(pigments[cost.argmin()])
    return chosen[-len(NIMBUS.bands) :]


def _apart(colors: Tensor, others: Tensor) -> Tensor:
    """[count, 3] and [others, 3] in RGB -> [count, others]."""
    first, second = ((IMPORTANCE * (TO_OPPONENT @ rgb.T)).T for rgb in (colors, others))
    return torch.cdist(first, second)
