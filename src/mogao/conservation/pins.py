"""Pins: "this brown was that red"."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from PIL import ImageColor

from mogao.color.clusters import squared_distances
from mogao.color.spaces import delta_e, srgb_to_lab
from mogao.errors import MogaoError

MAX_PINS = 64
PIN_TOLERANCE = 4  # ΔE2000
_STEPS = 10
_AXES = np.array([0.55, 1, 1])  # Lightness counts for less, so that a pigment's folds and shadows travel with it.

Color = str | Sequence[int] | np.ndarray
PinsLike = str | Mapping[Color, Color] | Iterable[str | Sequence[Color]]


class Pin(NamedTuple):
    """Two sRGB colours as #rrggbb."""

    now: str
    was: str

    def __str__(self) -> str:
        return f"{self.now}={self.was}"


class PinResult(NamedTuple):
    """What became of a pin at full strength. The colours are CIELAB, for D65."""

    pin: Pin
    before: np.ndarray  # The pinned colour, or the median of its patch.
    wanted: np.ndarray
    reached: np.ndarray | None  # None if the mask does not show the pinned colour.

    @property
    def error(self) -> float | None:
        """ΔE2000."""
        return None if self.reached is None else float(delta_e(self.reached, self.wanted))

    @property
    def is_missed(self) -> bool:
        return self.error is None or self.error > PIN_TOLERANCE


def parse_pins(pins: PinsLike) -> tuple[Pin, ...]:
    """From "NOW=WAS" texts, pairs or a mapping. A colour is #rrggbb, a CSS colour, or three numbers from 0 to 255."""
    listed = [pins] if isinstance(pins, str) else pins.items() if isinstance(pins, Mapping) else pins
    parsed = []
    for pin in listed:
        pair = pin.split("=") if isinstance(pin, str) else pin
        if not isinstance(pair, Sequence) or len(pair) != 2:
            raise MogaoError(f"a pin is two colours, as in '#5a4034=#b8452a', not {pin!r}")
        parsed.append(Pin(*map(_hexadecimal, pair)))
    if len(parsed) > MAX_PINS:
        raise MogaoError(f"{len(parsed)} pins are over the limit of {MAX_PINS}")
    for one, other in combinations(parsed, 2):
        now, was = delta_e(*(pin_colors([pin])[:, 0] for pin in (one, other)))
        if now < 2 and was > 6:
            raise MogaoError(f"the pins {one} and {other} send one colour two ways; tell the pigments apart with masks")
    return tuple(dict.fromkeys(parsed))


def _hexadecimal(color: Color) -> str:
    try:
        channels = color
        if isinstance(color, str):
            text = color.strip()
            bare = len(text) == 6 and set(text.lower()) <= set("0123456789abcdef")
            channels = ImageColor.getrgb(f"#{text}" if bare else f"rgb({text})" if text[:1].isdigit() else text)
        red, green, blue = bytes(list(channels))  # type: ignore[arg-type]
    except (ValueError, TypeError):
        raise MogaoError(f"{color!r} is not a colour; give #rrggbb or three whole numbers from 0 to 255") from None
    return f"#{red:02x}{green:02x}{blue:02x}"


def pin_colors(pins: Iterable[Pin]) -> np.ndarray:
    """CIELAB [now | was, pins, 3]."""
    rgb = np.array([[ImageColor.getrgb(color) for color in pin] for pin in pins], np.uint8)
    return srgb_to_lab(rgb.reshape(-1, 2, 3)).swapaxes(0, 1)


def reverses_lightness(pins: Sequence[Pin]) -> bool:
    now, was = pin_colors(pins)[..., 0]
    return bool(((now[:, None] - now) * (was[:, None] - was) < 0).any())


def warp_to_pins(lab: np.ndarray, starts: np.ndarray, ends: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Carry the colours at `starts` to `ends` in small steps, taking their neighbours in `lab` along. All are [n, 3].

    The `anchors`, the picture's other colours, resist the more, the further they lie from any pin.
    """
    radius = np.clip(0.4 * np.linalg.norm(ends - starts, axis=1).max(), 12, 20)

    def nearness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.exp(squared_distances(first * _AXES, second * _AXES) / (-2 * radius**2))

    held = np.vstack([starts, anchors])
    apart = squared_distances(anchors * _AXES, starts * _AXES).min(axis=1)
    slack = np.concatenate([np.full(len(starts), 1e-3), 0.3 + (20**2 / (apart + 1)) ** 2])
    for steps_left in range(_STEPS, 0, -1):
        wanted = np.vstack([(ends - held[: len(ends)]) / steps_left, np.zeros_like(anchors)])
        forces = np.linalg.solve(nearness(held, held) + np.diag(slack), wanted)
        lab, held = lab + nearness(lab, held) @ forces, held + nearness(held, held) @ forces
    return lab
