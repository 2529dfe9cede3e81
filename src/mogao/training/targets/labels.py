"""Reading what the teachers said of a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mogao.errors import MogaoError
from mogao.storage import PathLike, check_readable, file_hash
from mogao.training.targets.classes import patch_probabilities
from mogao.training.targets.face_mesh import FaceMesh
from mogao.training.targets.faces import Face
from mogao.training.targets.features import Dinov2
from mogao.training.targets.masks import Masks, Shape, finest_regions, region_means, resampled, upsampled_within
from mogao.training.targets.sam import SegmentAnything
from mogao.training.targets.teacher import Arrays, Teacher, read_entry

TEACHERS: dict[str, Teacher] = {teacher.name: teacher for teacher in [SegmentAnything(), Dinov2(), FaceMesh()]}


class MissingLabels(MogaoError):
    """A teacher has not seen this photo."""


@dataclass
class Labels:
    """A photo's labels in a folder that `mogao label` wrote. Each covers the whole photo, upright."""

    photo: PathLike
    folder: PathLike

    def has(self, teachers: Sequence[str] = tuple(TEACHERS)) -> bool:
        return all(self._entry(name).is_file() for name in teachers)

    @cached_property
    def masks(self) -> Masks:
        return Masks(**self._read("masks"))

    @cached_property
    def features(self) -> np.ndarray:
        """float32 [h, w, 384], from DINOv2's last layer."""
        entry = self._read("classes")
        return entry["features"] * entry["steps"]

    def faces(self, min_presence: float = 0.5) -> list[Face]:
        entry = self._read("faces")
        faces = map(Face, entry["landmarks"], entry["scores"].tolist(), entry["presences"].tolist())
        return [face for face in faces if face.presence >= min_presence]

    def classes(self, shape: Shape, masks: Masks | None = None) -> np.ndarray:
        """float32 [classes, H, W]: the probability of each of `CLASSES`. Masks sharpen it at their borders."""
        patches = patch_probabilities(self.features)
        if masks is None:
            return resampled(patches, shape)
        regions = finest_regions(masks.at(shape))
        local = upsampled_within(regions, patches)
        # A region's mean removes specks, but alone it would lose a face that has no mask of its own.
        return np.where(regions > 0, (local + region_means(regions, local)) / 2, local)

    @cached_property
    def _hash(self) -> str:
        check_readable(self.photo)
        return file_hash(self.photo)

    def _entry(self, teacher: str) -> Path:
        return TEACHERS[teacher].entry(Path(self.folder), self._hash)

    def _read(self, teacher: str) -> Arrays:
        if (entry := read_entry(self._entry(teacher))) is None:
            raise MissingLabels(f"{self.folder} has no {teacher} for {self.photo}: run mogao label on its folder")
        return entry
