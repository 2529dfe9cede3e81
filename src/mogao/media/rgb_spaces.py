"""RGB spaces that a file names by numbers, and their ICC profiles."""

import struct

import numpy as np

Chromaticities = tuple[float, ...]
"""CIE x and y of white, red, green and blue, in the order of PNG's cHRM chunk."""

_D65, _C = (0.3127, 0.3290), (0.310, 0.316)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
ADOBE_RGB, ADOBE_GAMMA = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256
D50_XYZ = (0.9642, 1.0, 0.8249)

# The numbers of ITU-T H.273, which video, AVIF's nclx and PNG's cICP share.
BT2020, DISPLAY_P3 = 9, 12
PQ, HLG = 16, 18
PRIMARIES: dict[int, Chromaticities] = {
    4: (*_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    BT2020: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    DISPLAY_P3: (*_D65, *_P3),
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}
GAMMAS = {5: 2.8, 8: 1.0, 17: 2.6}
"""The transfer functions that are not shown as sRGB's, but for HDR."""

_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def to_d50_xyz(chromaticities: Chromaticities) -> np.ndarray:
    """The matrix from linear RGB to XYZ, adapted to the white of ICC profiles and of Lab files."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    cones = _BRADFORD @ np.stack([x, y, 1 - x - y])
    white, primaries = cones[:, 0], cones[:, 1:]
    gains = _BRADFORD @ D50_XYZ / white
    return np.linalg.solve(_BRADFORD, gains[:, None] * primaries * np.linalg.solve(primaries, white))


def differs_from_srgb(chromaticities: Chromaticities) -> bool:
    """False also for numbers that make no space, such as the zeros that some programs write."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    area = abs(np.linalg.det([x[1:], y[1:], [1, 1, 1]])) / 2
    is_space = area > 0.01 and max(*x, *y) <= 1 and all(0.2 < each < 0.45 for each in chromaticities[:2])
    return bool(is_space and np.abs(np.subtract(chromaticities, SRGB)).max() > 0.002)


def icc_profile(name: str, chromaticities: Chromaticities, gamma: float | None) -> bytes:
    """A version 2 display profile. Without a gamma, it has the curve of sRGB."""
    if gamma:
        curve = np.array([gamma * 256])
    else:
        signal = np.linspace(0, 1, 1024)
        curve = 65535 * np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)
    white = _fixed_point(np.array(D50_XYZ))
    tags = {
        b"desc": struct.pack(">4s4xI", b"desc", len(name) + 1) + name.encode() + bytes(79),
        b"cprt": b"text\0\0\0\0No copyright\0",
        b"wtpt": b"XYZ \0\0\0\0" + white,
    }
    for channel, colorant in zip([b"r", b"g", b"b"], to_d50_xyz(chromaticities).T, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed_point(colorant)
        tags[channel + b"TRC"] = struct.pack(">4s4xI", b"curv", len(curve)) + curve.round().astype(">u2").tobytes()
    table, body, start = b"", b"", 132 + 12 * len(tags)
    for tag, data in tags.items():
        table += struct.pack(">4sII", tag, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI12s12x4s28x12s48x", start + len(body), 0x2100000, b"mntrRGB XYZ ", b"acsp", white)
    return header + struct.pack(">I", len(tags)) + table + body


def _fixed_point(values: np.ndarray) -> bytes:
    return (values * 65536).round().astype(">i4").tobytes()
