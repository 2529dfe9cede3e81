"""One region of a wall: what is known of its colours, and the lookup table that follows."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mogao.color import cube, lut
from mogao.color.injective import make_injective
from mogao.color.spaces import delta_e
from mogao.conservation import pins as pinning
from mogao.conservation.controls import modulate
from mogao.conservation.fitting import fit_rates, is_monochrome
from mogao.conservation.pins import Pin, PinsLike
from mogao.conservation.sampling import Survey, reference_cells, summarize
from mogao.conservation.velocities import FEATURES, drift
from mogao.errors import MogaoError
from mogao.media.arrays import PictureLike, as_picture
from mogao.media.masks import open_mask
from mogao.media.pictures import PictureFile
from mogao.settings import Controls
from mogao.storage import PathLike, file_hash

TABLE_SIZE = 33
SPACE_NOTE = "Space"

References = PictureLike | list[PictureLike] | tuple[PictureLike, ...] | None


@dataclass(frozen=True)
class Region:
    """How to recolour what `mask` selects: from references, pins or both, or else by a saved .cube file."""

    reference: References = None
    pins: PinsLike = ()
    mask: PictureLike | None = None
    lut: PathLike | None = None


class FittedRegion:
    """A region after the slow work: reading its pictures, and fitting."""

    def __init__(self, survey: Survey, region: Region) -> None:
        given = region.reference
        self.references = [
            as_picture(one) for one in (given if isinstance(given, list | tuple) else [] if given is None else [given])
        ]
        self.survey, self.lut, self.pins = survey, region.lut, pinning.parse_pins(region.pins)
        self.mask = None if region.mask is None else open_mask(region.mask, survey.picture.size)
        if self.lut is not None and self.references:
            raise MogaoError("give either a saved LUT or a reference, not both")
        self.saved = None if self.lut is None else self._read(self.lut)
        self.evidence = reference_cells(self.references)
        self.wall = summarize(survey.sample(self.small_weights) if self.saved is None else np.empty((0, 3)))
        self.rates = np.zeros((FEATURES, 3))
        if self.references and len(self.wall.colors):
            if is_monochrome(self.evidence.colors) and not is_monochrome(self.wall.colors):
                warnings.warn("the reference has no colour, so only its light and dark are used", stacklevel=2)
            self.rates = fit_rates(self.wall, self.evidence.colors)
        self._latest: tuple[Sequence[Pin], np.ndarray] | None = None

    @cached_property
    def small_weights(self) -> np.ndarray | float:
        return 1.0 if self.mask is None else self.mask.reduced(*self.survey.size)

    def table(self, pins: Sequence[Pin], controls: Controls) -> np.ndarray:
        """The whole change, in the picture's own RGB space, with the numbers that a .cube file would hold."""
        if self.saved is not None and pins:
            raise MogaoError("pins cannot be added to a saved LUT; fit it again from its reference")
        if self.saved is None and not (self.references or pins):
            raise MogaoError("there is nothing to recolour from: give a reference, a pin or a saved LUT")
        latest = self._latest
        if latest is None or latest[0] != pins:
            latest = self._latest = pins, self._full_table(pins) if self.saved is None else self.saved
        table = latest[1]
        if controls != Controls():
            nodes = lut.identity(len(table))
            table = nodes + controls.strength * (modulate(nodes, table, controls) - nodes)
            if self.saved is None:
                table = self._untangled(table, pins)
        return table.round(cube.DECIMALS)

    def record(self, pins: Sequence[Pin]) -> dict[str, Any]:
        return {
            "references": [reference.fingerprint for reference in self.references],
            "pins": [str(pin) for pin in pins],
            "mask": self.mask and self.mask.picture.fingerprint,
            "lut": self.lut and file_hash(self.lut),
        }

    @property
    def files(self) -> list[PathLike]:
        pictures = [*self.references, self.mask and self.mask.picture]
        return [one.path for one in pictures if isinstance(one, PictureFile)] + ([self.lut] if self.lut else [])

    def _full_table(self, pins: Sequence[Pin]) -> np.ndarray:
        gamut, nodes = self.survey.gamut, lut.identity(TABLE_SIZE)
        if not len(self.wall.colors):
            return nodes
        lab = drift(gamut.to_lab(nodes).reshape(-1, 3), self.rates)[0]
        used = drift(self.wall.colors, self.rates)[0]
        now, was = pinning.pin_colors(pins)
        if pins:
            lab = pinning.pull(lab, drift(now, self.rates)[0], was, anchors=used)
        table = self._untangled(gamut.from_lab(lab, np.vstack([used, was])).reshape(nodes.shape), pins)
        for pin, miss in zip(pins, delta_e(gamut.through(table, now), was), strict=True):
            if miss > 4:
                warnings.warn(
                    f"the pin {pin} is missed by ΔE {miss:.0f}, to keep colours distinct; try a mask", stacklevel=2
                )
        return table

    def _untangled(self, table: np.ndarray, pins: Sequence[Pin]) -> np.ndarray:
        # A pin that lightens one pigment must outshine that pigment's own tints.
        ramps = 3 if not pins else 0 if pinning.reverses_lightness(pins) else 1
        table, kept = make_injective(table, self.survey.gamut.primaries[1], ramps)
        if kept < 0.9:
            warnings.warn(f"only {kept:.0%} of the change was made, since more would merge colours", stacklevel=2)
        return table

    def _read(self, path: PathLike) -> np.ndarray:
        if not isinstance(path, str | os.PathLike):
            raise MogaoError(f"a LUT is the path of a .cube file, not {type(path).__name__}")
        table, notes = cube.read_cube(path)
        if SPACE_NOTE in notes and not self.survey.gamut.is_described_by(notes[SPACE_NOTE]):
            raise MogaoError(
                f"{path} was made for another colour space than that of {self.survey.picture.name}; "
                "convert the scan to the first one's profile"
            )
        return table


class Layer(NamedTuple):
    """A region with the table that one choice of pins and controls gives it."""

    region: FittedRegion
    pins: Sequence[Pin]
    table: np.ndarray


def visible_shares(weights: Sequence[Any]) -> list[Any]:
    """Each mask's weight, less what later masks cover. Weights are numbers or arrays."""
    shares, left = [], 1.0
    for weight in reversed(weights):
        shares.append(np.minimum(weight, left))
        left = left - shares[-1]
    return shares[::-1]
