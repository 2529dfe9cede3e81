"""What a mural painter would draw of a labelled photo: a line round each thing, and one flat pigment inside it."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from mogao.color.filters import blur, length, luma, slopes
from mogao.models.network import CLASSES
from mogao.render.contours import crest
from mogao.training.targets import draft
from mogao.training.targets.face_marks import FaceMarks, face_marks
from mogao.training.targets.labels import Labels
from mogao.training.targets.masks import Masks
from mogao.training.targets.wash import wash


class Handling(NamedTuple):
    """How one class of thing is painted."""

    shading: float  # the share of its broad light and shade that stays,
    marks: float  # and of its small marks, such as leaves, stripes and cracks
    accent: float  # the contrast above which a detail, such as a window or a letter, stays whole
    lift: float  # how much lighter and more colourful it is made where it is dark, since a mural has no shadows
    fine_line: float  # the importance that an edge inside it needs to get a line; over 1 is never
    borders: float  # how much a border between two masks of this class counts


HANDLING = {
    "other": Handling(0.3, 0.7, 0.10, 0.5, 0.40, 1),
    "sky": Handling(0.8, 0.9, 0.09, 0.0, 0.36, 1),
    "foliage": Handling(0.5, 1.1, 0.30, 0.6, 0.42, 0.7),
    "grass": Handling(0.3, 0.5, 0.25, 0.55, 0.65, 0.2),
    "water": Handling(0.6, 1.2, 0.15, 0.35, 0.33, 0.4),
    "rock": Handling(0.7, 1.2, 0.16, 0.4, 0.31, 1),
    "ground": Handling(0.35, 0.65, 0.2, 0.55, 0.46, 0.4),
    "building": Handling(0.4, 1.0, 0.09, 0.55, 0.36, 1),
    "animal": Handling(0.7, 1.4, 0.12, 0.55, 0.42, 1),
    "skin": Handling(0.25, 0.35, 0.28, 0.0, 2, 1),
    "hair": Handling(0.12, 0.3, 0.60, 0.0, 0.65, 0.3),
    "clothes": Handling(0.15, 0.45, 0.14, 0.45, 0.33, 1),
}
SHORTEST = 20
"""Pixels. A shorter fine line is noise."""
FINE_WEIGHT = 0.35
_SHAPE_REACH, _MARK_SIZE = 60, 9


class Shapes(NamedTuple):
    """Each is [batch, channels, H, W], from 0 to 1."""

    color: Tensor
    ridge: Tensor
    """1 on the crest of each line, and falling off within two pixels."""
    weight: Tensor
    """The weight of the nearest line."""
    attention: Tensor
    """1 on a face, where an error matters most."""
    classes: Tensor
    """Each pixel's number in `CLASSES`, over 255."""

    @classmethod
    def of(cls, planes: Tensor) -> "Shapes":
        return cls(*planes.split([3, 1, 1, 1, 1], 1))


def make_shapes(photo: Tensor, labels: Labels) -> Shapes:
    """`photo` is [1, 3, H, W], with a shorter side of about 450 pixels."""
    size, masks = (photo.shape[2], photo.shape[3]), labels.masks.select()
    classes = _classes(labels, masks, size)
    marks = face_marks(photo, labels.faces())
    table = torch.tensor([HANDLING[name] for name in CLASSES])
    handling = Handling(*torch.einsum("bchw,ck->kbhw", classes, table)[:, :, None])
    contours, weight = _contours(masks, size, handling, marks)
    smooth = _without_texture(photo, handling, marks)
    skin, hair, foliage, grass = (classes[:, CLASSES.index(x), None] for x in ("skin", "hair", "foliage", "grass"))
    taken = blur(torch.maximum(contours, marks.features), 2.0)
    fine = torch.maximum(_fine_lines(photo, smooth, handling, taken), _wrinkles(photo, skin, taken))
    drawn = _ridge(blur(marks.lines, 0.9), 0.03)
    near = blur(torch.cat([contours, fine, drawn], 1), 2.0) + 1e-4
    face_weight = blur(marks.lines, 2.0) / (blur(drawn, 2.0) / 2.5 + 1e-3)
    weights = torch.cat([weight, torch.full_like(weight, FINE_WEIGHT), face_weight.clamp(max=1)], 1)
    return Shapes(
        _own_hues(_flat(smooth, contours, handling, marks, skin, hair), foliage + grass, hair),
        torch.cat([contours, fine, drawn], 1).amax(1, keepdim=True),
        (near * weights).sum(1, keepdim=True) / near.sum(1, keepdim=True),
        blur(marks.ovals, 2.0),
        classes.argmax(1, keepdim=True) / 255,
    )


def _classes(labels: Labels, masks: Masks, size: tuple[int, int]) -> Tensor:
    """Sure probabilities. They are worked out at half the size, which is much faster."""
    half = torch.from_numpy(labels.classes((size[0] // 2, size[1] // 2), masks)).float()[None].pow(3)
    return F.interpolate(half / half.sum(1, keepdim=True), size, mode="bilinear")


def _ridge(votes: Tensor, least: float) -> Tensor:
    """An even ridge along the crests that are higher than `least`."""
    distance, curvature = crest(votes)
    return (-distance.square() / 2).exp() * (2 * votes / least - 1).clamp(0, 1) * (curvature > 0.02 * votes)


def _contours(masks: Masks, size: tuple[int, int], handling: Handling, marks: FaceMarks) -> tuple[Tensor, Tensor]:
    """The borders of things and their parts, and each one's weight, which is greatest round a large thing."""
    large = (masks.logits > 0).mean((1, 2)) > 0.01
    groups = (Masks(masks.logits[kept], masks.scores[kept], masks.stabilities[kept]) for kept in (large, ~large))
    things, parts = (blur(torch.from_numpy(group.contours(size))[None, None], 1.3) for group in groups)
    borders = F.max_pool2d(torch.as_tensor(handling.borders), 7, 1, 3)
    votes = (things + parts) * (1 - (3 * blur(marks.features, 2.0)).clamp(max=1))
    return _ridge(votes, 0.1) * (2 * borders - 0.5).clamp(0, 1), 0.55 + 0.45 * things / (things + parts + 1e-3)


def _without_texture(photo: Tensor, handling: Handling, marks: FaceMarks) -> Tensor:
    """Crisp, flowing shapes. Eyes, letters and other small things that stand out are the photo's own."""
    flat = draft.shapes(photo, 1.5)
    kept = torch.maximum(1.5 * draft.accents(photo, flat, marks.ovals), 0.8 * blur(marks.features, 1.0))
    lost = blur((draft.perceived(photo) - draft.perceived(flat)).square().sum(1, keepdim=True), 1.5).sqrt()
    return flat.lerp(photo, kept.maximum(2.5 * lost / handling.accent - 1.5).clamp(0, 1))


def _flat(smooth: Tensor, contours: Tensor, handling: Handling, marks: FaceMarks, skin: Tensor, hair: Tensor) -> Tensor:
    """Each shape's own colour, as it is in the light, with the details that stand out from it."""
    light = luma(smooth)
    hues = length(torch.cat(slopes(blur(smooth / (light + 0.15), 0.7)), 1))
    steps = length(torch.cat(slopes(draft.perceived(smooth)), 1))
    person = (skin + hair).clamp(max=1)
    barriers = 400 * contours.square() + 200 * length(torch.cat(slopes(hair), 1))
    barriers += (1 - 0.9 * person) * (150 * (hues - 0.01).relu() + 500 * (steps - handling.accent / 5).relu())
    # Lit parts count most, which takes the shadows out. In hair the dark parts do, which takes the shine out.
    votes = (light + 0.1).pow(1.2 * (1 - person) + 0.4 * skin - 1.5 * hair) * (1.02 - marks.features)
    total = wash(torch.cat([smooth * votes, votes], 1), (1 + barriers) / _SHAPE_REACH)
    mass = total[:, :3] / total[:, 3:]
    contrast = length(draft.perceived(smooth) - draft.perceived(mass))
    accent = torch.maximum(
        (2.5 * contrast / handling.accent - 2).clamp(0, 1),
        blur(marks.features, 1.0) * (contrast / 0.06 - 0.4).clamp(0, 1),
    )
    broad = wash(smooth, (1 + 30 * contours.square()) / _MARK_SIZE)
    flat = (mass.lerp(broad, handling.shading) + handling.marks * (smooth - broad)).lerp(smooth, accent)
    lift = handling.lift * (1 - luma(broad.lerp(mass, 0.5))).square()
    return (luma(flat).lerp(flat, 1 + 0.5 * lift) * (1 + lift)).clamp(0, 1)


def _own_hues(color: Tensor, plants: Tensor, hair: Tensor) -> Tensor:
    """Sunlit leaves are green and not yellow, and hair does not take the blue of the sky. Autumn and dye stay."""
    red, green, blue = color.split(1, 1)
    leafy = plants * (8 * green / (red + 0.02) - 6.2).clamp(0, 1)
    color = torch.cat([red - 0.35 * leafy * (red - blue).relu(), green, blue], 1)
    light = luma(color)
    cool = (0.6 + 25 * (color[:, 1:].amax(1, keepdim=True) - red)).clamp(0, 1)
    undyed = (2 - 12 * length(color - light)).clamp(0, 1)
    return color.lerp(light * color.new_tensor([1.05, 0.99, 0.93])[:, None, None], hair * cool * undyed).clamp(0, 1)


def _fine_lines(photo: Tensor, smooth: Tensor, handling: Handling, taken: Tensor) -> Tensor:
    """Folds and architecture: the long, clear edges that have no other line beside them."""
    importance = draft.outlines(photo, smooth)
    ridge = _ridge(blur(importance, 0.8), 0.1) * (1 - 4 * taken).clamp(0, 1)
    return _long(ridge, F.max_pool2d(importance, 3, 1, 1) / handling.fine_line)


def _wrinkles(photo: Tensor, skin: Tensor, taken: Tensor) -> Tensor:
    """Dark grooves in skin. The edge of a shadow is not one, and gets no line."""
    distance, depth = crest(-blur((luma(photo) + 0.08).log(), 1.6))
    ridge = (-distance.square() / 2).exp() * (2 * skin - 0.8).clamp(0, 1) * (1 - 4 * taken).clamp(0, 1)
    return _long(ridge, blur(depth, 0.7) / 0.015)


def _long(ridge: Tensor, strength: Tensor) -> Tensor:
    """The connected pieces of a ridge that are long, and whose mean strength is over 1."""
    on = ((ridge > 0.5) & (strength > 0.7))[0, 0].numpy()
    pieces, _ = ndimage.label(on, np.ones((3, 3)))
    areas = np.bincount(pieces.ravel())
    kept = (areas > 2.3 * SHORTEST) & (np.bincount(pieces.ravel(), strength.flatten().numpy()) > 0.95 * areas)
    kept[0] = False
    return ridge * F.max_pool2d(torch.from_numpy(kept[pieces]).float()[None, None], 3, 1, 1)
