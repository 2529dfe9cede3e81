"""What each patch of a photo shows, as the features of DINOv2 (Oquab et al., 2023)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from mogao.evaluation.pretrained import standardized
from mogao.training.targets.pretrained import load_network, resized
from mogao.training.targets.teacher import Arrays, Labeller, Teacher


@dataclass(frozen=True)
class Dinov2(Teacher):
    """The features are kept, and not only the classes that the probe reads from them, so the probe can change."""

    name = "classes"
    repository: str = "facebook/dinov2-small"
    side: int = 672
    levels: int = 31

    def load(self, networks: Path | None, device: torch.device) -> Labeller:
        network = load_network("Dinov2Model", self.repository, networks, device)

        def label(photo: np.ndarray) -> Arrays:
            patch = network.config.patch_size
            rgb = resized(photo, self.side, patch)
            tokens = network(standardized(rgb).to(device, network.dtype)).last_hidden_state[0, 1:].float().cpu()
            tokens = tokens.unflatten(0, (rgb.shape[2] // patch, -1))
            steps = tokens.abs().amax(2, keepdim=True) / self.levels
            return {"features": (tokens / steps).round().to(torch.int8).numpy(), "steps": steps.numpy()}

        return label
