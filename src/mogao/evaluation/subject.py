"""The model that is being scored."""

from pathlib import Path

import numpy as np

import mogao
from mogao.evaluation.colors import CHANNELS, responses


class Subject:
    """Paints with default settings: in the style of the picture given, or else in the style `paint_as`."""

    def __init__(self, model: Path | None, device: str, paint_as: str | None) -> None:
        self.stylizer = mogao.Stylizer(model, device)
        self.only = self.stylizer.style(paint_as) if paint_as else None

    def paint(self, photo: np.ndarray, style: np.ndarray | None) -> np.ndarray:
        return self.stylizer(photo, self.only or style)

    def responses(self, photo: np.ndarray, style: np.ndarray | None) -> dict[str, np.ndarray]:
        encoded, pixels = self.only or self.stylizer.style(style), photo / np.float32(255)
        return {
            "controls": responses(lambda on: self.stylizer(pixels, encoded, **dict(zip(CHANNELS, on, strict=True))))
        }
