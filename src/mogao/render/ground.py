"""A plain ground and halos behind the subject."""

import torch
from torch import Tensor

from mogao.render.finish import Shape, sample_bilinear


def coverage(field: Tensor, size: Shape, rows: range | None = None) -> Tensor:
    """How much of each pixel, in some rows of a picture of this size, lies where a signed distance is above 0."""
    height, width = field.shape[2:]
    x = (torch.arange(size[1]) + 0.5) / size[1] * width - 0.5
    y = (torch.tensor(rows or range(size[0])) + 0.5) / size[0] * height - 0.5
    place = torch.stack(torch.meshgrid(x, y, indexing="xy")).expand(len(field), -1, -1, -1)
    return (0.5 + sample_bilinear(field, place) * (size[1] / width)).clamp(0, 1)
