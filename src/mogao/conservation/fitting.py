"""Find the change that lays a wall's colours over a reference's, whatever share each pigment has in either."""

import numpy as np

from mogao.color.clusters import Clusters, squared_distances
from mogao.conservation.velocities import RED_LEAD, TONES_ONLY, WHOLE_WALL, advect

_BANDWIDTHS = np.geomspace(8.5, 2, 16)  # how far, in CIELAB units, a colour looks for partners in each round
_PRIOR_WEIGHT = 0.4  # the weight of the modes' usual sizes against the evidence
_MIN_GAIN = 0.35  # by how much less misfit a change of the whole wall has to win
_MIN_PLASTER_A, _PLASTER_WEIGHT = -1.0, 5.0  # the least a* for plaster, and how firmly that is held
_CHROMA_MARGIN, _CHROMA_WEIGHT = 2.0, 6.0  # the chroma allowed beyond the reference's, and how firmly that is held


def fit_rates(clusters: Clusters, reference: np.ndarray) -> np.ndarray:
    """A wall's colours and a reference's, in CIELAB -> the rates for `advect`.

    In the match each colour counts the same, however much of the wall it stands for.
    """
    wall = clusters.colors
    if is_monochrome(reference):
        return _register(wall * [1, 0, 0], clusters.shares, reference * [1, 0, 0], TONES_ONLY)
    reds, every = (_register(wall, clusters.shares, reference, modes) for modes in (RED_LEAD, WHOLE_WALL))
    # Two parts of one wall always differ a little, so moving every colour must fit clearly better than moving the reds.
    gain = _misfit(advect(wall, reds)[0], reference) - _misfit(advect(wall, every)[0], reference)
    return every if gain > _MIN_GAIN else reds


def is_monochrome(lab: np.ndarray) -> bool:
    return bool(np.hypot(lab[:, 1], lab[:, 2]).max() < 2)


def _could_be_plaster(lab: np.ndarray) -> np.ndarray:
    """Light, dull and warm."""
    lightness, a, b = lab.T
    return (lightness > 50) & (a > 0) & (b > 0) & (np.hypot(a, b) < 30)


def _misfit(first: np.ndarray, second: np.ndarray) -> float:
    """How far each set lies from the other. The logarithm forgives a pigment that only one of them has."""
    distances = squared_distances(first, second)
    return sum(np.log(distances.min(axis=axis) + 4**2).mean() for axis in (0, 1))


def _register(wall: np.ndarray, shares: np.ndarray, reference: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """Match softly, solve for the amount of each mode, and repeat with a sharper match."""
    amounts = np.zeros(len(modes))
    for bandwidth in _BANDWIDTHS:
        moved, features = advect(wall, np.tensordot(amounts, modes, 1))
        pull, support = _match(moved, reference, bandwidth)
        # A blurred match draws any set inward, even towards itself. Taking that away leaves equal sets at rest.
        inward, own_support = _match(moved, moved, bandwidth)
        residual = pull - inward * (own_support / np.maximum(support, 0.3 * own_support))[:, None]
        weight = (support / support.sum() / (1 + (residual**2).sum(axis=1) / 20**2))[:, None].repeat(3, axis=1)
        wanted = weight * residual
        # Plaster must not turn green: a second, heavy target for a*, on what is past the bound or about to be.
        to_bound = _MIN_PLASTER_A - moved[:, 1]
        held = _PLASTER_WEIGHT * shares * _could_be_plaster(wall) * (to_bound > np.minimum(residual[:, 1], 0))
        wanted[:, 1] += held * to_bound
        weight[:, 1] += held
        # A colour that has overshot has no partners left to draw it back.
        excess = _excess_chroma(wall, moved, reference)
        held = _CHROMA_WEIGHT / len(wall) * excess.any(axis=1, keepdims=True)
        wanted[:, 1:] -= held * excess
        weight[:, 1:] += held
        jacobian = (features @ modes).reshape(len(modes), -1)
        normal = jacobian * weight.ravel() @ jacobian.T + _PRIOR_WEIGHT * np.eye(len(modes))
        amounts += np.linalg.solve(normal, jacobian @ wanted.ravel() - _PRIOR_WEIGHT * amounts)
    return np.tensordot(amounts, modes, 1)


def _excess_chroma(wall: np.ndarray, moved: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The a* and b* by which each moved colour is more vivid than both its old self and the reference in its hue."""
    chroma = np.linalg.norm(moved[:, 1:], axis=1, keepdims=True) + 1e-9
    hue = moved[:, 1:] / chroma
    shown = (hue @ reference[:, 1:].T).max(axis=1, keepdims=True)
    allowed = np.maximum(shown, np.linalg.norm(wall[:, 1:], axis=1, keepdims=True)) + _CHROMA_MARGIN
    return hue * np.maximum(chroma - allowed, 0)


def _match(colors: np.ndarray, partners: np.ndarray, bandwidth: float) -> tuple[np.ndarray, np.ndarray]:
    """Unbalanced entropic transport: each colour's step to the mean of its partners, and how much of it is matched."""
    nearness = np.exp(-np.minimum(squared_distances(colors, partners) / (2 * bandwidth**2), 40))
    taken = np.full(len(partners), 1 / len(partners))
    for _ in range(2):  # Sinkhorn, cut short and damped, so that neither side has to be used up
        given = (nearness @ taken + 1e-3) ** -0.87 / len(colors)
        taken = (given @ nearness + 1e-3) ** -0.87 / len(partners)
    total = nearness @ taken
    return nearness @ (taken[:, None] * partners) / total[:, None] - colors, given * total
