"""A quilt of small patches: it has a picture's marks and colours, and does not show the picture."""

import torch
import torch.nn.functional as F
from torch import Tensor

PATCH, OVERLAP = 20, 4
"""In pixels of a picture of about 256 pixels squared."""
PITCH = 32
"""One patch is cut from each cell of this size, so none touch, and three fifths of the picture are never stored."""
_CHOICES = 4


def make_quilt(picture: Tensor) -> Tensor:
    """[1, 3, H, W] -> the same shape, for sides that are multiples of 16.

    Each place takes an unused patch that fits its neighbours (Efros and Freeman, 2001), perhaps mirrored.
    """
    generator, step = torch.Generator().manual_seed(0), PATCH - OVERLAP
    padded = F.pad(picture, [0, max(PITCH - picture.shape[3], 0), 0, max(PITCH - picture.shape[2], 0)], "replicate")
    cells = padded[0].unfold(1, PITCH, PITCH).unfold(2, PITCH, PITCH).flatten(1, 2).transpose(0, 1)
    corners = torch.randint(2, PITCH - PATCH - 1, (len(cells), 2), generator=generator).tolist()
    patches = torch.stack([cell[:, y : y + PATCH, x : x + PATCH] for cell, (y, x) in zip(cells, corners, strict=True)])
    patches = torch.cat([patches, patches.flip(3), patches.flip(2), patches.flip(2, 3)])

    rows, columns = (side // step for side in picture.shape[2:])
    quilt, laid = (torch.zeros(channels, rows * step + OVERLAP, columns * step + OVERLAP) for channels in (3, 1))
    ramp = ((PATCH / 2 - (torch.arange(PATCH) - (PATCH - 1) / 2).abs()) / OVERLAP).clamp(max=1)
    fade, left = ramp * ramp[:, None], torch.ones(len(patches), dtype=torch.bool)
    for place in range(rows * columns):
        top, start = place // columns * step, place % columns * step
        window = slice(None), slice(top, top + PATCH), slice(start, start + PATCH)
        misfit = ((patches * laid[window] - quilt[window]).square()).sum((1, 2, 3))
        left = left if left.any() else ~left
        best = misfit.masked_fill(~left, torch.inf).topk(min(_CHOICES, int(left.sum())), largest=False).indices
        chosen = best[torch.randint(len(best), (), generator=generator)]
        quilt[window] += fade * patches[chosen]
        laid[window] += fade
        left[chosen] = False
    return (quilt / laid)[None, :, : picture.shape[2], : picture.shape[3]]
