"""The lookup table that recolours one region of one scan."""

import warnings
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mogao.color import cube, lut
from mogao.color.injective import make_injective
from mogao.conservation.fitting import fit_rates, is_monochrome
from mogao.conservation.patches import find_patches, move_patches, needs_patches
from mogao.conservation.pins import Pin, PinResult, pin_colors, reverses_lightness, warp_to_pins
from mogao.conservation.proxy import Proxy, summarize
from mogao.conservation.regions import LoadedRegion, SavedLut
from mogao.conservation.velocities import FEATURES, advect
from mogao.errors import MogaoError
from mogao.settings import Controls

TABLE_SIZE = 33
_DARK, _MAX_GAIN = 0.2, 3


class Fit(NamedTuple):
    """A region's change at full strength."""

    table: np.ndarray  # In the picture's own RGB space, with the numbers that a .cube file would hold.
    pins: Sequence[PinResult] = ()
    moves_patches: bool = False  # If so, the table is not one-to-one, and is meant for `grain.look_up_paint`.


class FittedMapping:
    """The change that takes the colours of a region to those of its references, before any pins and controls."""

    def __init__(self, proxy: Proxy, region: LoadedRegion, weight: ArrayLike) -> None:
        self._gamut, self._references = proxy.gamut, bool(region.references)
        self._patch_samples = None if region.mask is None else cache(partial(proxy.sample, weight, smooth=True))
        self._wall, self._rates = summarize(proxy.sample(weight)), np.zeros((FEATURES, 3))
        if region.references and len(self._wall.colors):
            if is_monochrome(region.reference_colors.colors) and not is_monochrome(self._wall.colors):
                warnings.warn("the reference has no colour, so only its light and dark are used", stacklevel=2)
            self._rates = fit_rates(self._wall, region.reference_colors.colors)
        self._latest: tuple[Sequence[Pin], Fit] | None = None

    def fit(self, pins: Sequence[Pin]) -> Fit:
        if not (self._references or pins):
            raise MogaoError("there is nothing to recolour from: give a reference, a pin or a saved LUT")
        latest = self._latest
        if latest is None or latest[0] != pins:
            latest = self._latest = pins, self._fit(pins)
        return latest[1]

    def table(self, pins: Sequence[Pin], controls: Controls) -> np.ndarray:
        """The share of the fit that the controls ask for."""
        fit = self.fit(pins)
        if controls == Controls():
            return fit.table
        table = _controlled(fit.table, controls)
        return table.round(cube.DECIMALS) if fit.moves_patches else self._injective(table, pins)

    def _fit(self, pins: Sequence[Pin]) -> Fit:
        gamut, nodes, (now, was) = self._gamut, lut.identity(TABLE_SIZE), pin_colors(pins)
        if not len(self._wall.colors):
            return Fit(nodes, [PinResult(*one, None) for one in zip(pins, now, was, strict=True)])
        lab = gamut.to_lab(nodes.reshape(-1, 3))
        moved, used = advect(lab, self._rates)[0], advect(self._wall.colors, self._rates)[0]

        def as_table(colors: np.ndarray) -> np.ndarray:
            return gamut.from_lab(colors, np.vstack([used, was])).reshape(nodes.shape)

        if pins and self._patch_samples and needs_patches(samples := self._patch_samples(), now, was):
            patches = find_patches(samples, now)
            table = as_table(move_patches(lab, moved, patches, now, was)).round(cube.DECIMALS)
            after = gamut.through(table, samples)
            reached = [np.median(after[one.members], axis=0) if one.members.any() else None for one in patches]
            results = zip(pins, (one.median for one in patches), was, reached, strict=True)
            fit = Fit(table, [PinResult(*one) for one in results], moves_patches=True)
        else:
            if pins:
                moved = warp_to_pins(moved, advect(now, self._rates)[0], was, anchors=used)
            table = self._injective(as_table(moved), pins)
            fit = Fit(table, [PinResult(*one) for one in zip(pins, now, was, gamut.through(table, now), strict=True)])
        for result in fit.pins:
            if result.is_missed:
                warnings.warn(f"the pin {result.pin} {_why_missed(result, fit)}", stacklevel=2)
        return fit

    def _injective(self, table: np.ndarray, pins: Sequence[Pin]) -> np.ndarray:
        # A pin that lightens one pigment must outshine that pigment's own tints.
        ramps = 3 if not pins else 0 if reverses_lightness(pins) else 1
        table, kept = make_injective(table, self._gamut.primaries[1], ramps)
        if kept < 0.9:
            warnings.warn(f"only {kept:.0%} of the change was made, since more would merge colours", stacklevel=2)
        return table.round(cube.DECIMALS)


class SavedMapping:
    """A table from a .cube file."""

    def __init__(self, proxy: Proxy, saved: SavedLut) -> None:
        if saved.space and not proxy.gamut.is_described_by(saved.space):
            raise MogaoError(
                f"{saved.path} was made for another colour space than that of {proxy.picture.name}; "
                "convert the scan to the first one's profile"
            )
        self._table = saved.table

    def fit(self, pins: Sequence[Pin]) -> Fit:
        if pins:
            raise MogaoError("pins cannot be added to a saved LUT; fit it again from its reference")
        return Fit(self._table)

    def table(self, pins: Sequence[Pin], controls: Controls) -> np.ndarray:
        table = self.fit(pins).table
        return table if controls == Controls() else _controlled(table, controls).round(cube.DECIMALS)


class RegionTable(NamedTuple):
    """A region, with any pins that were added to it, and the table that one choice of controls gives it."""

    region: LoadedRegion
    fit: Fit
    table: np.ndarray


def _why_missed(result: PinResult, fit: Fit) -> str:
    if result.error is None:
        return "finds no paint of its colour under its mask"
    if fit.moves_patches:
        return f"is missed by ΔE {result.error:.0f} in the median of its patch; give the patch a mask of its own"
    return f"is missed by ΔE {result.error:.0f}, to keep colours distinct; try a mask"


def _controlled(table: np.ndarray, controls: Controls) -> np.ndarray:
    nodes = lut.identity(len(table))
    return nodes + controls.strength * (_mix_hsv(nodes, table, controls) - nodes)


def _mix_hsv(before: np.ndarray, after: np.ndarray, controls: Controls) -> np.ndarray:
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
