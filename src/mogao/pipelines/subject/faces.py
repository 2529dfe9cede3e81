"""Faces, from MediaPipe's full-range BlazeFace detector. The constants are those of its graph."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from mogao.models.tflite import load_graph, sigmoid
from mogao.pipelines.subject.square import Square

SMALLEST_TILE = 224
_SIDE, _ANCHOR_STRIDE, _BATCH = 192, 4, 8
_CONTEXT = 3  # A second look takes in this many times the face's square,
_MIDDLE = np.arange(48 * 48).reshape(48, 48)[20:28, 20:28].ravel()  # and heeds only these anchors.


class Detection(NamedTuple):
    score: float
    square: Square
    """Upright, and half as large again as the face."""
    ears: complex
    """The point halfway between them."""


def detect_faces(photo: Image.Image, min_score: float, smallest_tile: int = SMALLEST_TILE) -> list[Detection]:
    """The surest come first. Small faces are found in tiles of the photo."""
    detector, tiles, found = load_graph("face-detector"), list(_tiles(*photo.size, smallest_tile)), []
    for first in range(0, len(tiles), _BATCH):
        batch = tiles[first : first + _BATCH]
        offsets, logits = detector(np.stack([tile.crop(photo, _SIDE) for tile in batch]) * 2 - 1)
        scores = sigmoid(logits[..., 0])
        for i, anchor in np.argwhere(scores >= min_score):
            found.append(_decoded(float(scores[i, anchor]), offsets[i, anchor], anchor, batch[i]))
    kept: list[Detection] = []
    for face in sorted(found, key=lambda face: -face.score):
        if all(_apart(face.square, old.square) for old in kept):
            kept.append(face)
    return kept


def look_again(photo: Image.Image, square: Square) -> Detection:
    """The face in this square, if it is one. Few things that pass for one in a tile do so here, and in the mirror."""
    crops = [Square(square.center, _CONTEXT * square.across, mirrored) for mirrored in (False, True)]
    offsets, logits = load_graph("face-detector")(np.stack([crop.crop(photo, _SIDE) for crop in crops]) * 2 - 1)
    scores = sigmoid(logits[:, _MIDDLE, 0])
    anchor = _MIDDLE[scores[0].argmax()]
    return _decoded(float(scores.max(1).mean()), offsets[0, anchor], anchor, crops[0])


def _decoded(score: float, offsets: np.ndarray, anchor: int, tile: Square) -> Detection:
    row, column = divmod(anchor, _SIDE // _ANCHOR_STRIDE)
    center, size, right_eye, left_eye, _, _, *ears = offsets[::2] + 1j * offsets[1::2]
    places = np.array([center, np.mean(ears)]) + _ANCHOR_STRIDE * complex(column + 0.5, row + 0.5)
    center, between_ears = map(complex, tile.to_photo(places, _SIDE))
    across = 1.5 * max(size.real, size.imag) * np.exp(1j * np.angle(left_eye - right_eye))
    return Detection(score, Square(center, complex(across * tile.across / _SIDE)), between_ears)


def _apart(one: Square, other: Square) -> bool:
    return abs(one.center - other.center) > max(abs(one.across), abs(other.across)) / 3


def _tiles(width: int, height: int, smallest: int) -> Iterator[Square]:
    side: float = max(width, height)
    yield Square(complex(width, height) / 2, side)
    while (side := side / 2) >= smallest:
        centers = (np.linspace(side / 2, n - side / 2, int(np.ceil(1.5 * n / side - 0.5))) for n in (width, height))
        yield from (Square(complex(x, y), side) for x, y in product(*centers))
