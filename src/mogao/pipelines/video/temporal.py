"""What the frames of one shot have in common, so that the paint holds still on what it was painted on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
import torch.nn.functional as F

from mogao.kernels.jit import kernel
from mogao.pipelines.video.optical_flow import Motion, carry, find_motion, pyramid
from mogao.render.renderer import Coat, Painting
from mogao.render.wall import STILL, Drift
from mogao.settings import Settings
from mogao.styles.spec import Style

if TYPE_CHECKING:
    from mogao.pipelines.stylizer import Stylizer

_CUT = 1 / 3  # Across a cut, about a sixth of the patches match by chance; in fast action, at least half.
_KEPT = 0.85  # The most that a frame takes from the drawing before.
_TOLERANCE = 10.0  # Levels by which the photo may change before none of the old drawing is kept.
_FIRMING = 1.07  # Each resampling blunts the ink's field, and a fine line would fade.
_COLOR_SECONDS = 2.0
_PLAIN = 20.0  # A frame whose luma deviates by less, as in a fade from black, has little say in the colours.
_MOST_ZOOM = 1.25  # The wall follows a zoom this far, and no further, so that its grain stays the same size.


class Shot:
    """Prepares frames in order, each in the light of those before, and starts afresh at a cut."""

    def __init__(self, stylizer: "Stylizer", settings: Settings) -> None:
        self._stylizer, self._settings = stylizer, settings
        self._planes: list[np.ndarray] = []
        self._paintings: list[Painting] = []
        self._seen = torch.empty(0)  # The photo at half size, blended over time as the drawing is.
        self._drift = STILL
        self._evidence = 0.0  # How much the frames that made the colour table showed, from 0 to 1.

    @torch.inference_mode()
    def prepare(self, working: np.ndarray, styles: Sequence[Style], seconds: float) -> list[Painting]:
        """`Stylizer.prepare` for each style, on a frame that comes `seconds` after the last."""
        before, self._planes = self._planes, pyramid(working)
        motion = find_motion(self._planes, before) if before and before[0].shape == self._planes[0].shape else None
        photo = torch.from_numpy(_halved(np.ascontiguousarray(working)))
        shown = min(self._planes[-1].var() / _PLAIN**2, 1) ** 2 + 1e-6
        if motion is None or motion.matched < _CUT:
            self._seen, self._drift, self._evidence = photo, STILL, shown
            self._paintings = [self._stylizer.prepare(working, style, self._settings) for style in styles]
            return self._paintings

        self._drift = _followed(self._drift, motion, complex(working.shape[1], working.shape[0]) / 2)
        seen = torch.from_numpy(carry(self._seen.numpy(), motion, 2))
        kept = _KEPT * _agreement(photo, seen)
        self._seen = photo.lerp(seen, kept[..., None])
        renewed = -math.expm1(-seconds / _COLOR_SECONDS)
        self._evidence += renewed * (shown - self._evidence)
        learnt = float(renewed * shown / self._evidence)

        def drawing(new: Coat, old: Coat) -> torch.Tensor:
            carried = torch.from_numpy(carry(old.drawing[0].permute(1, 2, 0).contiguous().numpy(), motion))
            carried[..., 3] *= _FIRMING
            share = F.interpolate(kept[None, None], carried.shape[:2])
            return new.drawing.lerp(carried.permute(2, 0, 1)[None], share)

        for i, (style, old) in enumerate(zip(styles, self._paintings, strict=True)):
            new = self._stylizer.prepare(working, style, self._settings, self._drift)
            colored = drawing(new.colored, old.colored)
            plain = colored if new.plain.drawing is new.colored.drawing else drawing(new.plain, old.plain)
            coats = [
                replace(now, drawing=drawn, table=then.table.lerp(now.table, learnt), drift=self._drift)
                for drawn, now, then in [(plain, new.plain, old.plain), (colored, new.colored, old.colored)]
            ]
            self._paintings[i] = replace(new, plain=coats[0], colored=coats[1])
        return self._paintings


def _followed(drift: Drift, motion: Motion, center: complex) -> Drift:
    turn, at_center = drift.turn * motion.turn, drift.turn * (motion.turn * center + motion.shift) + drift.shift
    turn *= min(max(abs(turn), 1 / _MOST_ZOOM), _MOST_ZOOM) / abs(turn)
    return Drift(turn, at_center - turn * center)


def _agreement(photo: torch.Tensor, seen: torch.Tensor) -> torch.Tensor:
    """[h, w], 1 where two photos show the same thing and 0 where they do not."""
    miss = (photo - seen).abs_().amax(2)[None]
    miss = F.avg_pool2d(miss, 3, 1, 1)
    return (1 - (miss[0] / _TOLERANCE).square_()).clamp_(min=0)


@kernel
def _halved(pixels: np.ndarray) -> np.ndarray:
    h, w = pixels.shape[:2]
    out = np.zeros(((h + 1) // 2, (w + 1) // 2, 4), np.float32)
    for y in range(len(out)):
        upper, lower = pixels[2 * y], pixels[min(2 * y + 1, h - 1)]
        for x in range(out.shape[1]):
            left, right = 2 * x, min(2 * x + 1, w - 1)
            for c in range(3):
                out[y, x, c] = (np.float32(upper[left, c]) + upper[right, c] + lower[left, c] + lower[right, c]) / 4
    return out
