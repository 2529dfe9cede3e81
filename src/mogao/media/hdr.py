"""From HDR and wide-gamut pixels to ordinary RGB, by the numbers of ITU-R BT.2100 and BT.2408.

FFmpeg's scaler can do this too, but takes seconds to start, and either dims white to grey or clips the highlights.
"""

from functools import cache

import numpy as np

from mogao.color.lut import identity
from mogao.media.rgb_spaces import BT2020, DISPLAY_P3, HLG, PQ, PRIMARIES, SRGB, to_d50_xyz

_TO_709 = {code: np.linalg.solve(to_d50_xyz(SRGB), to_d50_xyz(PRIMARIES[code])) for code in (BT2020, DISPLAY_P3)}
_WHITE_NITS = 203
_SHOULDER = 0.5  # Light up to this share of white is kept as it is, and all above is eased into what is left.


@cache
def tone_table(transfer: int, primaries: int) -> np.ndarray | None:
    """A table for `lut.look_up`, or None if none is needed. The arguments are the numbers of ITU-T H.273."""
    is_hdr = transfer in (PQ, HLG)
    if not is_hdr and primaries not in _TO_709:
        return None
    signal = identity(49)
    light = (_pq if transfer == PQ else _hlg)(signal) / _WHITE_NITS if is_hdr else signal**2.4
    light = (light @ np.transpose(_TO_709.get(primaries, np.eye(3)))).clip(0)
    if is_hdr:  # All channels are scaled alike, so that bright colours keep their hue.
        peak = light.max(-1, keepdims=True).clip(_SHOULDER)
        light *= (1 - (1 - _SHOULDER) ** 2 / (peak + 1 - 2 * _SHOULDER)) / peak
    return light.clip(0, 1) ** (1 / 2.4)


def _pq(signal: np.ndarray) -> np.ndarray:
    root = signal ** (32 / 2523)
    return 10_000 * ((root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def _hlg(signal: np.ndarray) -> np.ndarray:
    """On a display of 1,000 nits."""
    scene = np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene * (scene @ [0.2627, 0.6780, 0.0593])[..., None] ** 0.2
