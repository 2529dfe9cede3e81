"""Where a painter draws a face's features, from its landmarks. What the photo does not show is left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageDraw
from scipy.interpolate import make_interp_spline
from torch import Tensor

from mogao.color.filters import luma
from mogao.training.targets.faces import BROWS, EYES, JAW, MOUTH, OUTLINES, Face

SMALLEST = 13
"""A face whose outer eye corners are fewer pixels apart gets no lines."""
_ZOOM = 3
_NOSE = [49, 64, 98, 240], [279, 294, 327, 460], [240, 60, 20, 94, 250, 290, 460]
_BRIDGES = [55, 193, 122, 196, 236, 198], [285, 417, 351, 419, 456, 420]
_CHEEKS = [50, 280, 101, 330, 9, 199]


class FaceMarks(NamedTuple):
    """Each is [1, 1, H, W], from 0 to 1."""

    lines: Tensor
    """About a pixel wide. The value is the line's weight."""
    features: Tensor
    """Eyes, brows and lips, which keep the photo's own colours."""
    ovals: Tensor


def face_marks(photo: Tensor, faces: Sequence[Face]) -> FaceMarks:
    height, width = photo.shape[2:]
    sheets = [Image.new("L", (width * _ZOOM, height * _ZOOM)) for _ in FaceMarks._fields]
    lines, features, ovals = map(ImageDraw.Draw, sheets)
    light = luma(photo)[0, 0].numpy()
    for face in faces:
        marks = face.landmarks.astype(float) * (width, height)
        span = np.hypot(*(marks[33] - marks[263]))
        ovals.polygon(_flat(marks[OUTLINES["face"][0]]), 255)
        for loop in *OUTLINES["eyes"], *OUTLINES["brows"], *OUTLINES["lips"]:
            features.polygon(_flat(marks[loop]), 255)
            features.line(_flat(marks[[*loop, loop[0]]]), 255, round(0.07 * span * _ZOOM), "curve")
        for points, weight in _curves(marks, light, span) if span >= SMALLEST else ():
            lines.line(_flat(_spline(points)), round(255 * weight * min(0.3 + span / 80, 1)), _ZOOM, "curve")
    pooled = (np.array(sheet).reshape(height, _ZOOM, width, _ZOOM) / np.float32(255) for sheet in sheets)
    return FaceMarks(*(torch.from_numpy(x.mean((1, 3)))[None, None] for x in pooled))


def _curves(marks: np.ndarray, light: np.ndarray, span: float) -> list[tuple[np.ndarray, float]]:
    """Points to join, each with the weight of its line. A small face has only its lids, mouth and chin."""

    def tone(points: np.ndarray) -> float:
        x, y = points.round().astype(int).clip(0, np.array(light.shape[::-1]) - 1).T
        return float(np.median(light[y, x]))

    turned = int(np.hypot(*(marks[1] - marks[234])) > np.hypot(*(marks[1] - marks[454])))
    curves = [(JAW[4:-4], 0.7), ([61, *MOUTH[:11], 291], 0.7), (_NOSE[2], 0.5)]
    if span > 3 * SMALLEST:
        curves += [(_NOSE[0], 0.5), (_NOSE[1], 0.5), (_BRIDGES[turned], 0.4), ([61, *MOUTH[:9:-1], 291], 0.5)]
    for eye in EYES:
        under = marks[eye[2:7]] + 0.055 * (marks[152] - marks[9])
        if tone(under) > 0.55 * tone(marks[_CHEEKS]):  # Sunglasses darken the skin below an eye.
            curves += [([*eye[8:], eye[0]], 1.0)] + [(eye[:9], 0.3)] * bool(span > 5 * SMALLEST)
    brows = [((marks[brow[:5]] + marks[brow[:4:-1]]) / 2, 0.6) for brow in BROWS if span > 3 * SMALLEST]
    return [(marks[numbers], weight) for numbers, weight in curves] + brows


def _spline(points: np.ndarray) -> np.ndarray:
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T) + 1e-2)]
    return make_interp_spline(along, points, k=2)(np.linspace(0, along[-1], 40))


def _flat(points: np.ndarray) -> list[float]:
    return (points * _ZOOM - 0.5).ravel().tolist()
