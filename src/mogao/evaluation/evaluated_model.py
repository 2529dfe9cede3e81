"""The model that is being scored."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mogao.evaluation.colors import Switches, responses
from mogao.media.arrays import as_picture
from mogao.models.dh_mamba import DhMamba
from mogao.pipelines.stylizer import Stylizer
from mogao.styles.encoded import EncodedStyle
from mogao.styles.spec import picture_spec


class EvaluatedModel:
    """Paints with default settings: in the style `paint_as`, or else in that of the picture given."""

    def __init__(self, model: Path | None, device: str, paint_as: str | None) -> None:
        self.stylizer = Stylizer(model, device)
        self.fixed_style = self.stylizer.style(paint_as) if paint_as else None

    def paint(self, photo: np.ndarray, style: np.ndarray) -> np.ndarray:
        return self.stylizer(photo, self.fixed_style or style)

    def responses(self, photo: np.ndarray, style: np.ndarray) -> dict[str, np.ndarray]:
        """`colors.responses` through the controls, and through the network's own branches if it has them."""
        stylizer, network = self.stylizer, self.stylizer.network
        pixels, encoded = photo / np.float32(255), stylizer.style(style)  # floats, or rounding would blur the matrix
        found = {"controls": responses(lambda on: stylizer(pixels, encoded, hue=on[0], saturation=on[1], value=on[2]))}
        if isinstance(network, DhMamba) and network.config.hsv_modulator:
            picture, style_params = (x.to(stylizer.device) for x in picture_spec(as_picture(style)).network_input())

            def paint(on: Switches) -> np.ndarray:
                switched = EncodedStyle(network, network.encode(picture, style_params, on))
                return stylizer(pixels, replace(encoded, parts=[switched]))

            found["branches"] = responses(paint)
        return found
