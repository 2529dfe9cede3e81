"""The subject of a picture: its people, or else what its alpha and its masks keep."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from mogao.kernels.defaults import torch_defaults
from mogao.pipelines.subject.people import find_people
from mogao.pipelines.subject.segmenter import overlap
from mogao.render.ground import Head, Subject

_MOST_PIXELS, _LONGEST = 800**2, 2048  # People are looked for in a photo no larger than this.
_SAME_OUTLINE = 0.7  # A cut-out that overlaps the people by this much is a better outline of them.


@torch_defaults()
@torch.inference_mode()
def find_subject(
    working: np.ndarray, masked: np.ndarray | None = None, expected: Sequence[Head] = ()
) -> Subject | None:
    """`working` is uint8 [h, w, 3|4], and `masked` is float32 [h, w]: what the masks select.

    `expected` are the heads of the frame before.
    """
    photo, alpha = (
        Image.fromarray(working[..., :3]),
        working[..., 3] / np.float32(255) if working.shape[2] == 4 else None,
    )
    if alpha is not None:  # What is hidden must not be found.
        photo = Image.composite(photo, Image.new("RGB", photo.size, "gray"), Image.fromarray(working[..., 3]))
    cut_out = _cut_out([plane for plane in (alpha, masked) if plane is not None])
    size, scale = photo.size, min(1, (_MOST_PIXELS / (photo.width * photo.height)) ** 0.5, _LONGEST / max(photo.size))
    small = photo.resize((max(round(scale * photo.width), 1), max(round(scale * photo.height), 1)))
    if not (people := find_people(small, [head.scaled(scale) for head in expected])):
        return None if cut_out is None else Subject(cut_out, [], is_cut_out=True)
    belief = np.array(Image.fromarray(people.belief).resize(size, Image.Resampling.BILINEAR))
    heads = [head.scaled(1 / scale) for head in people.heads]
    if cut_out is not None and overlap(cut_out, belief) >= _SAME_OUTLINE:
        return Subject(cut_out, heads, is_cut_out=True)
    return Subject(belief, heads)


def _cut_out(planes: Sequence[np.ndarray]) -> np.ndarray | None:
    """What all the planes keep, unless that is everything or nothing."""
    kept = np.prod(planes, 0)
    return kept if kept.min() < 0.5 < kept.max() else None
