"""The people in a photo. Each face is a guess, which MediaPipe's pose network confirms by finding a body below it.

A place is a complex number, x + iy, in pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from mogao.models.tflite import load_graph, sigmoid
from mogao.pipelines.subject.faces import Detection, detect_faces, look_again
from mogao.pipelines.subject.segmenter import bounds, overlap
from mogao.pipelines.subject.square import Square
from mogao.render.ground import Head

_SIDE = 256
_NOSE, _EARS, _SHOULDERS, _UPPER_BODY, _HIPS, _TOP = 0, [7, 8], [11, 12], slice(13), 33, 34  # BlazePose's landmarks


class Evidence(NamedTuple):
    """What it takes to be a person. A face's score and a pose's confidence each run from 0 to 1."""

    least_face: float = 0.4  # for a second look, whose score is the one that counts below
    doubtful_face: float = 0.25  # Less is no face.
    sure_face: float = 0.64  # This needs no pose, which is hard to find in a crowd.
    face_and_pose: float = 1.18  # Otherwise the two must add up to this,
    agreement: float = 0.8  # or the pose's silhouette must overlap the segmenter's by this much.
    convincing: float = 1.4  # A dog may pass `face_and_pose`, so one figure must pass this, or another test.
    lone_pose: float = 0.65  # for someone whose face is hidden, who needs that agreement too
    expected: float = 0.15  # is added to the score of a face that was there in the frame before
    usable_pose: float = 0.55  # The silhouette of a less confident pose is not used,
    settled_pose: float = 0.9  # and one that is more confident is not tried again in a better crop.
    most_faces: int = 48


class Proportions(NamedTuple):
    """Lengths as shares of the side of a face's square."""

    head_radius: float = 0.5
    head_rise: float = 0.12  # from between the ears to the middle of the head
    hips_drop: float = 2.4  # from the face, as a first guess
    body_crop: float = 8.0
    margin: float = 1.4  # A crop round a whole figure is this many times as large.
    neck: float = 0.72  # from between the ears to between the shoulders


EVIDENCE, PROPORTIONS = Evidence(), Proportions()


class Figure(NamedTuple):
    head: Head
    silhouette: np.ndarray | None
    """[h, w]: how likely each pixel is to be of this person."""


class _Pose(NamedTuple):
    confidence: float
    landmarks: np.ndarray
    square: Square
    logits: np.ndarray

    def silhouette(self, size: tuple[int, int]) -> np.ndarray | None:
        return self.square.paste(sigmoid(self.logits), size) if self.confidence >= EVIDENCE.usable_pose else None

    def head(self) -> Head:
        ears = self.landmarks[_EARS].mean()
        up = ears - self.landmarks[_SHOULDERS].mean()
        return _head(ears, 1j * up / PROPORTIONS.neck)


def find_figures(photo: Image.Image, segmented: np.ndarray, expected: Sequence[Head] = ()) -> list[Figure]:
    """`segmented` is `segment(photo)`. `expected` are the heads of the frame before, which need less evidence."""
    figures: list[Figure] = []
    convinced = False
    for face in _faces(photo, expected):
        head, side = _head(face.ears, face.square.across), abs(face.square.across)
        sure = face.score >= EVIDENCE.sure_face
        if any(head.is_near(old.head) or (not sure and _covers(old, head)) for old in figures):
            continue
        body = Square(face.square.center + 1j * side * PROPORTIONS.hips_drop, side * PROPORTIONS.body_crop)
        pose = _fit_pose(photo, body, head)
        silhouette = pose.silhouette(photo.size)
        both, agreed = face.score + pose.confidence, _agree(silhouette, segmented)
        if sure or both >= EVIDENCE.face_and_pose or agreed:
            figures.append(Figure(head, silhouette))
            convinced |= sure or both >= EVIDENCE.convincing or agreed
    return figures if convinced else _faceless(photo, segmented, EVIDENCE.expected if expected else 0)


def _faces(photo: Image.Image, expected: Sequence[Head]) -> list[Detection]:
    """The surest come first."""
    squares = [face.square for face in detect_faces(photo, EVIDENCE.least_face)[: EVIDENCE.most_faces]]
    faces = []
    for square in squares + [_square(head) for head in expected[: EVIDENCE.most_faces]]:
        face = look_again(photo, square)
        known = any(map(_head(face.ears, face.square.across).is_near, expected))
        faces.append(face._replace(score=face.score + known * EVIDENCE.expected))
    return sorted((face for face in faces if face.score >= EVIDENCE.doubtful_face), key=lambda face: -face.score)


def _faceless(photo: Image.Image, segmented: np.ndarray, favor: float) -> list[Figure]:
    """Someone whose face is hidden or turned away, where the segmenter sees a person."""
    if not (box := bounds(segmented > 0.5)):
        return []
    left, top, right, bottom = box
    side = PROPORTIONS.margin * max(right - left, bottom - top)
    pose = _fit_pose(photo, Square(complex(left + right, top + bottom) / 2, side))
    silhouette = pose.silhouette(photo.size)
    found = pose.confidence + favor >= EVIDENCE.lone_pose and _agree(silhouette, segmented)
    return [Figure(pose.head(), silhouette)] if found else []


def _agree(silhouette: np.ndarray | None, segmented: np.ndarray) -> bool:
    return silhouette is not None and overlap(silhouette, segmented) >= EVIDENCE.agreement


def _head(ears: complex, across: complex) -> Head:
    return Head(complex(ears - 1j * across * PROPORTIONS.head_rise), float(abs(across)) * PROPORTIONS.head_radius)


def _square(head: Head) -> Square:
    side = head.radius / PROPORTIONS.head_radius
    return Square(head.center + 1j * side * PROPORTIONS.head_rise, side)


def _covers(figure: Figure, head: Head) -> bool:
    """A doubtful face on someone's body is a hand or a fold."""
    return figure.silhouette is not None and head.lies_on(figure.silhouette)


def _fit_pose(photo: Image.Image, square: Square, head: Head | None = None) -> _Pose:
    """The second crop is framed by the first landmarks, as MediaPipe frames one in a video."""
    pose = _pose(photo, square, head)
    hips, top = pose.landmarks[[_HIPS, _TOP]]
    if pose.confidence >= EVIDENCE.settled_pose or hips == top:
        return pose
    return max(pose, _pose(photo, Square(hips, 2.5j * (top - hips)), head), key=lambda one: one.confidence)


def _pose(photo: Image.Image, square: Square, head: Head | None) -> _Pose:
    """The landmarks are the peaks of the heat maps. A pose that has another head is a neighbour's, and counts for 0."""
    [[logits]], [heat] = load_graph("pose")(square.crop(photo, _SIDE)[None])
    side, heat = heat.shape[1], heat.reshape(len(heat), -1)
    rows, columns = np.divmod(heat.argmax(1), side)
    landmarks = square.to_photo(columns + 0.5 + 1j * (rows + 0.5), side)
    own = head is None or abs(landmarks[_NOSE] - head.center) < 1.5 * head.radius
    return _Pose(float(own * sigmoid(heat[_UPPER_BODY].max(1)).mean()), landmarks, square, logits)
