"""A damaged picture, with its references and the networks that work on it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Lock

import numpy as np
import torch

from mogao.conservation.restoration.detection import damage_scores, proposed_losses
from mogao.conservation.restoration.networks import PromptedNetwork
from mogao.conservation.restoration.progress import part
from mogao.conservation.restoration.raster import Raster
from mogao.conservation.restoration.wall import INTACT, Wall
from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.media.pictures import Picture
from mogao.storage import Progress


class Scan:
    """Nothing is decoded until it is needed, and the search for damage is made once."""

    def __init__(
        self, picture: Picture, references: Sequence[Picture], model: Path, detector: Path, device: torch.device
    ) -> None:
        self.picture, self.references = picture, references
        self.model, self.detector, self.device = model, detector, device
        self._scores: Raster | None = None
        self._searching = Lock()

    @torch_defaults()
    @torch.inference_mode()
    def proposed_losses(self, sensitivity: float, progress: Progress | None) -> Iterator[np.ndarray]:
        """A bool array for each of the picture's strips."""
        with self._searching:
            if self._scores is None:
                wall = Wall.read(self.picture, None, part(progress, 0, 0.1))
                # A reference does not prompt the search, so that it cannot change which pixels are invented.
                network = PromptedNetwork(self.detector, self.device, [wall], np.prod(self.picture.size).item())
                self._scores = damage_scores(wall, network, self.picture.profile, part(progress, 0.1, 1))
        return proposed_losses(self._scores, sensitivity)

    def inpainter(self, wall: Wall) -> PromptedNetwork:
        """The prompt is the references, or else the wall's own intact paint."""
        prompts = map(_intact, self.references) if self.references else [wall]
        return PromptedNetwork(self.model, self.device, prompts, np.prod(wall.state.shape).item())


def _intact(reference: Picture) -> Wall:
    wall = Wall.read(reference, None, lambda share: None)
    if not wall.counts[INTACT]:
        raise MogaoError(f"the reference {reference.name} is transparent all over")
    return wall
