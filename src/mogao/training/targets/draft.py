"""A draft of a mural, made without learning: flat flowing shapes and one clean outline. A training target only."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, length, luma, slopes
from mogao.color.opponent import TO_OPPONENT
from mogao.color.skin import like_skin
from mogao.training.targets.streamlines import along, displaced, normals


def perceived(rgb: Tensor) -> Tensor:
    """Lightness with the shadows lifted, and two opponent colours: where an edge counts as a painter sees it."""
    lifted = (rgb.clamp(min=0) + 0.02).pow(0.7)
    red, green, blue = lifted.split(1, 1)
    return torch.cat([luma(lifted), 0.9 * (red - green), 0.45 * (red + green) - 0.9 * blue], 1)


def flatten(x: Tensor, guide: Tensor, strides: tuple[int, ...], tolerance: float) -> Tensor:
    """Smooth `x` wherever `guide` changes by less than `tolerance`."""
    height, width = x.shape[2:]
    both = torch.cat([x, guide], 1).contiguous()
    for stride in strides:
        padded = F.pad(both, [stride] * 4, "replicate")
        total, weights = both.clone(), torch.ones(1, 1, height, width)
        for top, left in ((0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1), (2, 2)):
            other = padded[..., top * stride : top * stride + height, left * stride : left * stride + width]
            apart = (other[:, 3:] - both[:, 3:]).square().sum(1, keepdim=True) / (2 * tolerance**2)
            weight = (-apart.clamp(max=30)).exp()
            total.addcmul_(other, weight)
            weights += weight
        both = total / weights
    return both[:, :3]


def sharpen(x: Tensor, normal: Tensor, width: float, step: float) -> Tensor:
    """A shock filter: each side of an edge takes its own colour."""
    seen = blur(perceived(x), width / 2)
    ahead, behind = displaced(seen, width * normal), displaced(seen, -width * normal)
    return displaced(x, step * (40 * (length(seen - behind) - length(seen - ahead))).tanh() * normal)


def clutter(photo: Tensor) -> Tensor:
    """In a thicket every twig has contrast, and a painter draws few of them."""
    return blur(length(torch.cat(slopes(blur(perceived(photo), 0.6)), 1)), 5.0)


def skin(rgb: Tensor, reach: float) -> Tensor:
    """How much of each place's surroundings may be a face, 0 to 1."""
    like = like_skin(TO_OPPONENT.to(rgb.device) @ rgb.transpose(0, 1).flatten(1)).view_as(rgb[:, :1])
    return (2 * blur(like * (5 * luma(rgb) - 0.5).clamp(0, 1), reach) - 0.5).clamp(0, 1)


def ruddy(red_less_green: Tensor) -> Tensor:
    """0 to 1. Dry grass has the colour of skin, but is less red."""
    return (14 * red_less_green - 0.5).clamp(0, 1)


def shapes(photo: Tensor, scale: float) -> Tensor:
    """The photo without shading or texture finer than about `scale` pixels."""
    x = photo
    for _ in range(2):  # rolling guidance: small things go, and large edges come back sharp
        guide = blur(perceived(x), 0.6 * scale) if x is photo else perceived(x)
        x = flatten(photo, guide, (1, 2, round(2 + scale)), 0.035 + 0.008 * scale)
    for _ in range(2):
        normal, _ = normals(perceived(x), 1.5 + scale)
        x = sharpen(along(x, normal, 1.0 + 1.3 * scale), normal, 1 + 0.7 * scale, 0.5 + 0.4 * scale)
    return along(x, normals(perceived(x), 1.5)[0], 1.3)


def accents(photo: Tensor, flat: Tensor, face: Tensor) -> Tensor:
    """Where flattening has lost something small that stands out, such as an eye or a letter, 0 to 1."""
    error = perceived(flat) - perceived(photo)
    lost = blur(length(error).square(), 1.0).sqrt()
    crowded = (blur(lost.clamp(max=0.07), 14.0) - 0.058).clamp(min=0)  # as in dry grass, which has the colour of skin
    rare = lost / (0.09 - 0.06 * face + (1.8 - face) * blur(lost, 9.0) + 25 * crowded)
    dark = blur(error[:, :1], 0.8) / (0.075 - 0.03 * face + (2.2 - 1.6 * face) * clutter(photo) + 10 * crowded)
    return torch.maximum(blur((3 * rare - 2).clamp(0, 1), 0.8), (1.7 * dark - 1).clamp(0, 1))


def crest(energy: Tensor, normal: Tensor, importance: Tensor, reach: float) -> Tensor:
    """A ridge of even width where `energy` peaks across the flow, found from a parabola through three samples."""
    left, right = displaced(energy, reach * normal), displaced(energy, -reach * normal)
    bend = (2 * energy - left - right).clamp(min=1e-5)
    distance = (reach / 2 * (left - right).abs() / bend).clamp(max=8)
    peaked = (bend / (energy + 1e-3) * 14).tanh()
    return (importance * peaked / 1.3).tanh() * (distance.square() / -2.0).exp()


def outlines(photo: Tensor, flat: Tensor) -> Tensor:
    """A ridge along each contour, whose height is the contour's importance, 0 to 1."""
    seen = blur(perceived(torch.lerp(photo, flat, 0.6)), 0.9)
    normal, agreement = normals(seen, 2.0)
    step = length(displaced(seen, 1.3 * normal) - displaced(seen, -1.3 * normal))
    light = seen[:, :1]
    groove = (displaced(light, 2.2 * normal) + displaced(light, -2.2 * normal) - 2 * light).clamp(min=0)
    # Steps and dark grooves in one energy, which peaks once on a thin dark line and not on each of its sides.
    energy = along(blur(torch.hypot(step, 0.75 * groove), 0.7), normal, 3.0)
    importance = energy * (0.35 + 0.65 * agreement) / (0.04 + 1.7 * clutter(photo))
    return along(crest(energy, normal, importance, 1.5), normal, 5.0)


def strokes(photo: Tensor, noise: Tensor) -> Tensor:
    """`noise` combed along the photo's forms, from -1 to 1."""
    return (7 * along(blur(noise, 1.1), normals(blur(perceived(photo), 1.0), 4.0)[0], 4.0)).tanh()


def planes(photo: Tensor) -> Tensor:
    """All that `in_style` needs of one photo, [1, 3, H, W] -> [1, 7, H, W], from 0 to 1."""
    noise = torch.randn(photo[:, :1].shape, generator=torch.Generator().manual_seed(int(photo.sum())))
    flat = shapes(photo, 1.6)
    face = skin(flat, 4.0)
    kept = accents(photo, flat, face)
    # An accent is its own drawing: a line round it would fill it in. A face takes only its firmest lines.
    contours = outlines(photo, flat) * (1 - 0.1 * face) * (1 - (0.4 + 0.7 * face) * blur(kept, 1.5)).clamp(min=0)
    normal = normals(blur(contours, 0.5), 1.5)[0]
    wider = torch.maximum(displaced(contours, 1.3 * normal), displaced(contours, -1.3 * normal))
    broad = torch.maximum(contours, blur(torch.maximum(contours, wider), 0.6) * (1 - 0.3 * face))
    flat = flat.lerp(photo, (1.5 * kept).clamp(max=1))
    return torch.cat([flat, contours, broad, (strokes(photo, noise) + 1) / 2, noise / 8 + 0.5], 1)


def relief(flat: Tensor) -> Tensor:
    """What to add to bring out faint forms, since a painter draws a fold in shadow as clearly as one in light.

    It is the difference from a guided filter, which leaves strong edges alone and so makes no halo.
    """

    def around(x: Tensor) -> Tensor:
        return F.interpolate(blur(F.avg_pool2d(x, 4, ceil_mode=True), 2.5), x.shape[2:], mode="bilinear")

    mean = around(flat)
    variance = around(luma(flat).square()) - luma(mean).square()
    faint = 1 / (1 + variance.clamp(min=0) / (0.003 + 0.008 * luma(mean)))
    return around(faint) * flat - around(faint * mean)


def in_style(photo: Tensor, planes: Tensor, style_params: Tensor) -> tuple[Tensor, Tensor]:
    """The noise that the strokes were made from, and the draft: its shapes, then its ink from 0 to 1."""
    flat, fine, broad, combed, noise = planes.contiguous().split([3, 1, 1, 1, 1], 1)
    line, flatness, stroke = style_params[..., None, None].split(1, 1)
    ridge = torch.lerp(fine, broad, (2 * line - 1).clamp(min=0))
    ink = (18 * (ridge - 0.28 - 1.5 * (0.5 - line).clamp(min=0))).sigmoid()
    paint = torch.lerp(photo.contiguous(), flat, 0.2 + 0.8 * flatness)
    paint = paint + stroke * (relief(flat) + (0.01 + 0.02 * luma(flat)) * (2 * combed - 1))
    return 8 * (noise - 0.5), torch.cat([paint, ink], 1)
