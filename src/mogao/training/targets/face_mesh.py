"""Faces and their 478 landmarks, from MediaPipe's face detector, face mesh and iris networks.

MediaPipe's own runtime needs NumPy 1, so LiteRT runs the networks in its wheel. The constants are those of its graphs.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy.special import expit

from mogao.evaluation.pretrained import NetworkUnavailable
from mogao.training.targets.faces import EYES, IRISES, LANDMARKS
from mogao.training.targets.teacher import Arrays, Labeller, Teacher

LiteModel = Callable[[np.ndarray], list[np.ndarray]]
_FILES = "face_detection/face_detection_full_range_sparse", "face_landmark/face_landmark", "iris_landmark/iris_landmark"
_SIDE, _EYE_SIDE, _ANCHOR_STRIDE = 192, 64, 4


@dataclass(frozen=True)
class Square:
    """A turned square of a photo. Points are complex numbers, x + iy, and `across` runs along its top side."""

    center: complex
    across: complex
    mirrored: bool = False

    @classmethod
    def around(cls, points: np.ndarray, direction: complex, scale: float, mirrored: bool = False) -> "Square":
        turn = np.exp(1j * np.angle(direction))
        upright = points / turn
        low, high = (complex(end(upright.real), end(upright.imag)) for end in (np.min, np.max))
        return cls((low + high) / 2 * turn, scale * max((high - low).real, (high - low).imag, 1) * turn, mirrored)

    def to_photo(self, points: np.ndarray, side: int) -> np.ndarray:
        """From the pixels of a crop with that side."""
        offsets = points / side - (0.5 + 0.5j)
        return self.center + self.across * (-np.conj(offsets) if self.mirrored else offsets)

    def crop(self, photo: Image.Image, side: int) -> np.ndarray:
        """[side, side, 3] from 0 to 1."""
        oversampling = max(1, round(abs(self.across) / side))
        origin, right, below = self.to_photo(np.array([0, 1, 1j]), side * oversampling)
        matrix = np.array([right - origin, below - origin, origin])
        size = (side * oversampling,) * 2
        crop = photo.transform(size, Image.Transform.AFFINE, [*matrix.real, *matrix.imag], Image.Resampling.BILINEAR)
        return np.asarray(crop.reduce(oversampling), np.float32) / 255


@dataclass(frozen=True)
class FaceMesh(Teacher):
    name = "faces"
    package: str = "mediapipe==0.10.21"
    min_score: float = 0.5
    smallest_tile: int = 224

    def load(self, networks: Path | None, device: torch.device) -> Labeller:
        detector, mesh, iris = (_load_tflite(self._locate(file, networks)) for file in _FILES)

        def label(pixels: np.ndarray) -> Arrays:
            photo = Image.fromarray(pixels)
            found = self.detect(detector, photo)
            fits = [fit_mesh(mesh, iris, photo, square) for _, square in found]
            landmarks = np.array([points for points, _ in fits], np.complex64).view(np.float32)
            return {
                "landmarks": landmarks.reshape(-1, LANDMARKS, 2) / np.array(photo.size, np.float32),
                "scores": np.array([score for score, _ in found], np.float32),
                "presences": np.array([presence for _, presence in fits], np.float32),
            }

        return label

    def detect(self, detector: LiteModel, photo: Image.Image) -> list[tuple[float, Square]]:
        """Each face's score and upright crop, the surest first. Small faces are found in tiles of the photo."""
        found = []
        for tile in self._tiles(*photo.size):
            offsets, logits = detector(tile.crop(photo, _SIDE) * 2 - 1)
            for anchor in np.flatnonzero(expit(logits) >= self.min_score):
                row, column = divmod(anchor, _SIDE // _ANCHOR_STRIDE)
                center, size, *eyes = offsets.reshape(len(logits), -1).view(np.complex64)[anchor, :4]
                center = tile.to_photo(center + _ANCHOR_STRIDE * complex(column + 0.5, row + 0.5), _SIDE)
                across = 1.5 * max(size.real, size.imag) * np.exp(1j * np.angle(eyes[1] - eyes[0]))
                found.append((float(expit(logits[anchor])), Square(complex(center), across * tile.across / _SIDE)))
        kept: list[tuple[float, Square]] = []
        for score, face in sorted(found, key=lambda pair: -pair[0]):
            if all(abs(face.center - old.center) > max(abs(face.across), abs(old.across)) / 3 for _, old in kept):
                kept.append((score, face))
        return kept

    def _tiles(self, width: int, height: int) -> Iterator[Square]:
        side: float = max(width, height)
        yield Square(complex(width, height) / 2, side)
        while (side := side / 2) >= self.smallest_tile:
            centers = (np.linspace(side / 2, n - side / 2, int(np.ceil(1.5 * n / side - 0.5))) for n in (width, height))
            yield from (Square(complex(x, y), side) for x, y in product(*centers))

    def _locate(self, file: str, folder: Path | None) -> Path:
        if folder is None and (installed := find_spec("mediapipe")) and installed.origin:
            folder = Path(installed.origin).parents[1]
        if folder and (path := folder.expanduser() / "mediapipe" / "modules" / f"{file}.tflite").is_file():
            return path
        raise NetworkUnavailable(
            f"the teacher of faces needs MediaPipe's networks: run pip install --no-deps {self.package}, "
            "with --target DIR if you use --networks DIR"
        )


def fit_mesh(mesh: LiteModel, iris: LiteModel, photo: Image.Image, square: Square) -> tuple[np.ndarray, float]:
    """The landmarks, as complex pixels, and the probability that this is a face."""
    for _ in range(2):  # The second crop is framed by the first landmarks, as MediaPipe frames one in a video.
        coordinates, logit = mesh(square.crop(photo, _SIDE))
        points = square.to_photo(_complex(coordinates), _SIDE)
        square = Square.around(points, points[EYES[1][0]] - points[EYES[0][0]], 1.5)
    points = np.pad(points, (0, LANDMARKS - len(points)))
    for eye, ring, mirrored in zip(EYES, IRISES, (False, True), strict=True):
        outer, inner = corners = points[[eye[0], eye[8]]]
        square = Square.around(corners, outer - inner if mirrored else inner - outer, 2.3, mirrored)
        outline, circle = (square.to_photo(_complex(x), _EYE_SIDE) for x in iris(square.crop(photo, _EYE_SIDE)))
        points[eye] = outline[[*range(9), *range(15, 8, -1)]]  # The network gives both lids from the outer corner.
        points[ring] = circle[[0, 3, 2, 1, 4]] if mirrored else circle
    return points, float(expit(logit[0]))


def _complex(coordinates: np.ndarray) -> np.ndarray:
    """From x, y, z, x, y, z, ..."""
    return coordinates[::3] + 1j * coordinates[1::3]


def _load_tflite(path: Path) -> LiteModel:
    from ai_edge_litert.interpreter import Interpreter

    try:
        interpreter = Interpreter(str(path), num_threads=1)
    except ValueError as error:
        raise NetworkUnavailable(f"{path} is not a whole TFLite file") from error
    interpreter.allocate_tensors()

    def run(crop: np.ndarray) -> list[np.ndarray]:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], crop[None])
        interpreter.invoke()
        return [interpreter.get_tensor(output["index"]).ravel() for output in interpreter.get_output_details()]

    return run
