"""Hue, saturation and value, applied to the nodes of a table."""

import numpy as np

from mogao.settings import Controls

_DARK, _MAX_GAIN = 0.2, 3


def mix_nodes(before: np.ndarray, after: np.ndarray, controls: Controls) -> np.ndarray:
    """RGB [..., 3] from 0 to 1: each channel of HSV goes its own share of the way from `before` to `after`.

    Hue means nothing on grey, nor saturation on black. Plain HSV would tear the table there, so both are eased out.
    """
    if controls.hue == controls.saturation == controls.value == 1:
        return after
    pair = np.stack([before, after.clip(0, 1)])
    values = pair.max(axis=-1, keepdims=True)
    tints = (values - pair) / np.maximum(values, _DARK)  # Hue is its direction, and saturation its largest part.
    saturations = tints.max(axis=-1, keepdims=True)
    gains = np.minimum(_mix(saturations, controls.saturation) / np.maximum(saturations, 1e-9), _MAX_GAIN)
    tint, value = _mix(tints * gains, controls.hue), _mix(values, controls.value)
    return (value - np.maximum(value, _DARK) * (tint - tint.min(axis=-1, keepdims=True))).clip(0, 1)


def _mix(pair: np.ndarray, share: float) -> np.ndarray:
    return pair[0] + share * (pair[1] - pair[0])
