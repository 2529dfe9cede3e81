"""The ways in which a wall's colours can change, as velocities in CIELAB.

Colours that drift along a smooth velocity never meet, so the map that results is one-to-one. The velocity of a colour
is `features(colour) @ rates`, and `rates` is a weighted sum of the modes below.
"""

import numpy as np

# The features. The last three groups have one entry for each hue family, and vanish outside it.
ONE, LIGHT, LIGHT_SQUARED, A, B, RED, DARK_RED, HUE_CHROMA, HUE_A, HUE_B, FEATURES = 0, 1, 2, 3, 4, 5, 6, 7, 12, 17, 22
_HUES = np.radians([40, 90, 160, 260, 340])  # red, yellow, green, blue, purple
_STEPS = 4


def _features(lab: np.ndarray) -> np.ndarray:
    """[n, 3] -> [n, FEATURES]. Chroma levels off beyond any pigment's, so that vivid colours are not flung away."""
    light = lab[:, :1] - 55
    ab = lab[:, 1:] / (1 + ((lab[:, 1:] ** 2).sum(axis=1, keepdims=True) / 70**2) ** 2) ** 0.25
    chroma = np.sqrt((ab**2).sum(axis=1, keepdims=True) + 8**2)
    family = np.exp(4 * (ab @ [np.cos(_HUES), np.sin(_HUES)] / chroma - 1))
    by_hue = [family * (chroma - 8), family * ab[:, :1], family * ab[:, 1:]]
    # Redness starts beyond the warmth of plaster and ink. It dies away towards white and among vivid reds, which
    # cannot have darkened, and have no room to brighten.
    beyond = np.logaddexp(0, (lab[:, 1:2] - 7) / 2) * 2
    red = beyond * np.exp(-((beyond / 24) ** 1.5)) * family[:, :1] * (45 - light) / 60
    dark_red = red / (1 + np.exp(light / 10))
    return np.hstack([np.ones_like(light), light, light**2 / 50, ab, red, dark_red, *by_hue])


def advect(lab: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[n, 3], [FEATURES, 3] -> where the colours arrive, and their mean features on the way."""
    mean = np.zeros((len(lab), FEATURES))
    for _ in range(_STEPS):
        features = _features(lab) / _STEPS
        lab = lab + features @ rates
        mean += features
    return lab, mean


def _mode(size: float, *terms: tuple[int, str, float]) -> np.ndarray:
    """Rates from (feature, channel, factor) terms. `size` is how much of this change is usual."""
    rates = np.zeros((FEATURES, 3))
    for feature, channel, factor in terms:
        rates[feature, "Lab".index(channel)] = size * factor
    return rates


# Red lead went dark, and nothing else changed. The way back is from dark brown to bright red.
RED_LEAD = np.array([_mode(2, (RED, "L", 1.1), (DARK_RED, "a", 0.85), (DARK_RED, "b", 0.8))])

TONES_ONLY = np.array([_mode(25, (ONE, "L", 1)), _mode(0.2, (LIGHT, "L", 1)), _mode(0.06, (LIGHT_SQUARED, "L", 1))])

# Light, varnish, dust or soot changed everything. The sizes were tuned on artificially faded training murals.
WHOLE_WALL = np.array(
    [
        *TONES_ONLY,
        _mode(0.06, (A, "L", 1)),
        _mode(0.06, (B, "L", 1)),
        _mode(2, (ONE, "a", 1)),  # small: age seldom casts a wall red or green, so plaster must not go that way
        _mode(15, (ONE, "b", 1), (ONE, "a", 0.15)),  # yellowing
        _mode(0.06, (LIGHT, "a", 1)),
        _mode(0.14, (LIGHT, "b", 1)),
        _mode(0.4, (A, "a", 1), (B, "b", 1)),
        _mode(0.05, (A, "a", 1), (B, "b", -1)),
        _mode(0.05, (A, "b", 1), (B, "a", 1)),
        _mode(0.03, (A, "b", 1), (B, "a", -1)),
        _mode(0.6, (LIGHT, "L", 1), (A, "a", 1), (B, "b", 1), (ONE, "b", -10)),  # a veil the colour of plaster
        *(_mode(0.1, (HUE_CHROMA + i, "L", 1)) for i in range(len(_HUES))),
        *(_mode(0.1, (HUE_A + i, "a", 1), (HUE_B + i, "b", 1)) for i in range(len(_HUES))),
        *(_mode(0.04, (HUE_A + i, "b", 1), (HUE_B + i, "a", -1)) for i in range(len(_HUES))),
        *0.3 * RED_LEAD,
    ]
)
