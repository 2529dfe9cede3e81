"""What the frames of one shot have in common, so that the paint holds still on what it was painted on."""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.kernels.defaults import torch_defaults
from mogao.kernels.jit import kernel
from mogao.pipelines.drawing import draw
from mogao.pipelines.video.optical_flow import Motion, find_motion, pyramid, warp
from mogao.pipelines.video.tracking import Tracker
from mogao.render.ground import Subject
from mogao.render.layers import RenderLayers
from mogao.render.wall import IDENTITY, Similarity
from mogao.settings import Settings
from mogao.styles.encoded import Style

_CUT = 1 / 3  # Across a cut, about a sixth of the patches match by chance; in fast action, at least half.
_KEPT = 0.85  # The most that a frame takes from the drawing before.
_TOLERANCE = 10.0  # Levels by which the photo may change before none of the old drawing is kept.
_INK_GAIN = 0.1  # Resampling halfway between pixels blunts the ink's field by this much, and a fine line would fade.
_COLOR_SECONDS = 2.0
_PLAIN = 20.0  # A frame whose luma deviates by less, as in a fade from black, has little say in the colours.
_MOST_ZOOM = 1.25  # The wall follows a zoom this far, and no further, so that its grain stays the same size.


class Shot:
    """Draws frames in order, each in the light of those before, and starts afresh at a cut."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._planes: list[np.ndarray] = []
        self._layers: list[RenderLayers] = []
        self._seen = torch.empty(0)  # The photo at half size, blended over time as the drawing is.
        self._placement = IDENTITY
        self._evidence = 0.0  # How much the frames that made the colour table showed, from 0 to 1.
        self._tracker = Tracker()
        self._step: tuple[Motion, Tensor] | None = None  # How the last frame moved, and how much of it was kept.

    @torch_defaults()
    @torch.inference_mode()
    def draw(self, working: np.ndarray, styles: Sequence[Style], seconds: float) -> list[RenderLayers]:
        """`drawing.draw` for each style, on a frame that comes `seconds` after the last."""
        before, self._planes = self._planes, pyramid(working)
        motion = find_motion(self._planes, before) if before and before[0].shape == self._planes[0].shape else None
        photo = torch.from_numpy(_halved(np.ascontiguousarray(working)))
        shown = min(self._planes[-1].var() / _PLAIN**2, 1) ** 2 + 1e-6
        if motion is None or motion.matched < _CUT:
            self._seen, self._placement, self._evidence, self._step = photo, IDENTITY, shown, None
            self._layers = [draw(working, style, self._settings) for style in styles]
            return self._layers

        self._placement = _followed(self._placement, motion, complex(working.shape[1], working.shape[0]) / 2)
        seen = torch.from_numpy(warp(self._seen.numpy(), motion, 2))
        kept = _KEPT * _agreement(photo, seen)
        self._seen, self._step = photo.lerp(seen, kept[..., None]), (motion, kept)
        renewed = -math.expm1(-seconds / _COLOR_SECONDS)
        self._evidence += renewed * (shown - self._evidence)
        learnt = float(renewed * shown / self._evidence)

        def steadied(new: Tensor, old: Tensor) -> Tensor:
            warped = torch.from_numpy(warp(old[0].permute(1, 2, 0).contiguous().numpy(), motion))
            share, blur = (F.interpolate(x[None, None], new.shape[2:]) for x in (kept, _resampling(motion)))
            warped[..., 3] *= 1 + _INK_GAIN * blur[0, 0]
            return new.lerp(warped.permute(2, 0, 1)[None], share)

        self._layers = [
            draw(working, style, self._settings, self._placement).mixed(old, steadied, 1 - learnt)
            for style, old in zip(styles, self._layers, strict=True)
        ]
        return self._layers

    def find_subject(self, working: np.ndarray, masked: np.ndarray | None) -> Subject | None:
        """`finding.find_subject`, for the frame that was drawn last."""
        return (
            self._tracker.follow(working, masked, *self._step) if self._step else self._tracker.start(working, masked)
        )


def _resampling(motion: Motion) -> Tensor:
    """For each patch, 0 if it moved by whole pixels, as in a still shot, and 1 if by a half."""
    between = torch.view_as_real(torch.from_numpy(motion.flow)) % 1
    return (4 * between * (1 - between)).amax(2)


def _followed(placement: Similarity, motion: Motion, center: complex) -> Similarity:
    turn, at_center = (
        placement.turn * motion.turn,
        placement.turn * (motion.turn * center + motion.shift) + placement.shift,
    )
    turn *= min(max(abs(turn), 1 / _MOST_ZOOM), _MOST_ZOOM) / abs(turn)
    return Similarity(turn, at_center - turn * center)


def _agreement(photo: Tensor, seen: Tensor) -> Tensor:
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
