"""Faces and their 478 landmarks, from the packaged face detector and MediaPipe's face mesh and iris networks.

MediaPipe's own runtime needs NumPy 1, so LiteRT runs the networks in its wheel. The constants are those of its graphs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy.special import expit

from mogao.evaluation.pretrained import NetworkUnavailable
from mogao.pipelines.subject.faces import SMALLEST_TILE, detect_faces
from mogao.pipelines.subject.square import Square
from mogao.training.targets.faces import EYES, IRISES, LANDMARKS
from mogao.training.targets.teacher import Arrays, Labeller, Teacher

LiteModel = Callable[[np.ndarray], list[np.ndarray]]
_FILES = "face_landmark/face_landmark", "iris_landmark/iris_landmark"
_SIDE, _EYE_SIDE = 192, 64


@dataclass(frozen=True)
class FaceMesh(Teacher):
    name = "faces"
    package: str = "mediapipe==0.10.21"
    min_score: float = 0.5
    smallest_tile: int = SMALLEST_TILE

    def load(self, networks: Path | None, device: torch.device) -> Labeller:
        mesh, iris = (_load_tflite(self._locate(file, networks)) for file in _FILES)

        def label(pixels: np.ndarray) -> Arrays:
            photo = Image.fromarray(pixels)
            found = detect_faces(photo, self.min_score, self.smallest_tile)
            fits = [fit_mesh(mesh, iris, photo, face.square) for face in found]
            landmarks = np.array([points for points, _ in fits], np.complex64).view(np.float32)
            return {
                "landmarks": landmarks.reshape(-1, LANDMARKS, 2) / np.array(photo.size, np.float32),
                "scores": np.array([face.score for face in found], np.float32),
                "presences": np.array([presence for _, presence in fits], np.float32),
            }

        return label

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
