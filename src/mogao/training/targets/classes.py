"""What each pixel shows, read from DINOv2's features by a linear probe."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import softmax

PERSON = "skin", "hair", "clothes"
PROBE = Path(__file__).with_name("probe.safetensors")


def unit_vectors(features: np.ndarray) -> np.ndarray:
    return features / np.linalg.norm(features.astype(np.float32), axis=-1, keepdims=True)


def patch_probabilities(features: np.ndarray) -> np.ndarray:
    """[h, w, channels] -> [classes, h, w]"""
    probe = _probe()
    return softmax(unit_vectors(features) @ probe["weight"].T + probe["bias"], axis=2).transpose(2, 0, 1)


@cache
def _probe() -> dict[str, np.ndarray]:
    return load_file(PROBE)
