"""The regions of a wall: which part each is, and what is known of its former colours."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mogao.color.clusters import Clusters
from mogao.color.cube import read_cube
from mogao.conservation.pins import Pin, PinsLike, parse_pins
from mogao.conservation.proxy import summarize_references
from mogao.errors import MogaoError
from mogao.media import provenance
from mogao.media.arrays import PictureLike, as_picture
from mogao.media.masks import Mask, check_mask_count, open_mask
from mogao.media.pictures import Picture, PictureFile, open_picture
from mogao.settings import Controls
from mogao.storage import PathLike, file_hash

SPACE_NOTE = "Space"

References = PictureLike | list[PictureLike] | tuple[PictureLike, ...] | None


@dataclass(frozen=True)
class Region:
    """How to recolour what `mask` selects: from references, pins or both, or else by a saved .cube file."""

    reference: References = None
    pins: PinsLike = ()
    mask: PictureLike | None = None
    lut: PathLike | None = None

    @property
    def references(self) -> Sequence[PictureLike]:
        given = self.reference
        return given if isinstance(given, list | tuple) else [] if given is None else [given]

    @property
    def files(self) -> list[PathLike]:
        parts = (one.path if isinstance(one, PictureFile) else one for one in [*self.references, self.mask, self.lut])
        return [part for part in parts if isinstance(part, str | os.PathLike)]


class SavedLut(NamedTuple):
    path: str
    fingerprint: str
    table: np.ndarray
    space: str | None  # The `Gamut.description` of the scan that it was fitted to, if it says.


@dataclass(frozen=True)
class LoadedRegion:
    """A region whose files have been read. It can serve any number of scans."""

    references: Sequence[Picture]
    reference_colors: Clusters
    pins: Sequence[Pin]
    mask: Mask | None
    lut: SavedLut | None
    files: Sequence[PathLike]


def load_regions(regions: Sequence[Region | LoadedRegion]) -> list[LoadedRegion]:
    """References and LUTs that several regions share are read once."""
    if not all(isinstance(region, Region | LoadedRegion) for region in regions):
        raise MogaoError("each region to recolour is a mogao.Region")
    check_mask_count(len(regions))
    opened, summarized, read_lut = cache(open_picture), cache(summarize_references), cache(_read_lut)

    def load(region: Region) -> LoadedRegion:
        lut = region.lut
        references = tuple(
            opened(os.fspath(one)) if isinstance(one, str | os.PathLike) else as_picture(one)
            for one in region.references
        )
        pins, mask = parse_pins(region.pins), None if region.mask is None else open_mask(region.mask)
        if lut is not None and references:
            raise MogaoError("give either a saved LUT or a reference, not both")
        if not isinstance(lut, str | os.PathLike | None):
            raise MogaoError(f"a LUT is the path of a .cube file, not {type(lut).__name__}")
        saved = None if lut is None else read_lut(os.fspath(lut))
        return LoadedRegion(references, summarized(references), pins, mask, saved, region.files)

    return [load(region) if isinstance(region, Region) else region for region in regions]


def make_record(
    picture: Picture,
    regions: Sequence[LoadedRegion],
    controls: Controls,
    pyramid: bool,
    losses: Mask | None,
    remarks: Mapping[str, str],
) -> dict[str, Any]:
    """What an output says of itself. No network is used, so there are no weights."""
    facts = [
        {
            "references": [reference.fingerprint for reference in region.references],
            "pins": [str(pin) for pin in region.pins],
            "mask": region.mask and region.mask.picture.fingerprint,
            "lut": region.lut and region.lut.fingerprint,
        }
        for region in regions
    ]
    return provenance.record(
        provenance.RECOLORED,
        input=picture.fingerprint,
        weights=None,
        regions=facts,
        settings=controls.model_dump(),
        pyramid=pyramid,
        **({"losses": losses.picture.fingerprint} if losses else {}),
        **remarks,
    )


def _read_lut(path: str) -> SavedLut:
    table, notes = read_cube(path)
    return SavedLut(path, file_hash(path), table, notes.get(SPACE_NOTE))
