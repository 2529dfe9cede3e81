"""The way in from Python."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mogao.conservation.gamut import SRGB_GAMUT, in_scanner_rgb
from mogao.conservation.mapping import FittedMapping, RegionTable, SavedMapping
from mogao.conservation.pins import PinsLike, parse_pins
from mogao.conservation.proxy import Proxy
from mogao.conservation.regions import LoadedRegion, References, Region, load_regions
from mogao.conservation.remarks import remarks
from mogao.conservation.result import Recoloring
from mogao.errors import MogaoError
from mogao.media.arrays import PictureLike, as_picture, same_kind
from mogao.media.masks import Mask, open_mask
from mogao.media.tensors import map_pictures
from mogao.settings import Controls
from mogao.storage import PathLike


class Recolorer:
    """Fits a picture to its references once. Each call then gives a `Recoloring` for other controls or pins.

    `reference` is a picture or a list of them, and `lut` is a .cube file to apply in its place. `regions` takes the
    place of `reference`, `pins`, `mask` and `lut`, to give each part of the wall its own. What is white in the mask
    `losses` takes no part in the fit, and is not changed.
    """

    def __init__(
        self,
        picture: PictureLike,
        reference: References = None,
        *,
        pins: PinsLike = (),
        mask: PictureLike | None = None,
        lut: PathLike | None = None,
        regions: Sequence[Region | LoadedRegion] = (),
        losses: PictureLike | Mask | None = None,
    ) -> None:
        if regions and (parse_pins(pins) or any(part is not None for part in (reference, mask, lut))):
            raise MogaoError("give either regions, or a reference, pins, a mask and a LUT")
        scan = as_picture(picture)
        self.regions = load_regions(regions or [Region(reference, pins, mask, lut)])
        if not any(one.lut and one.lut.space and SRGB_GAMUT.is_described_by(one.lut.space) for one in self.regions):
            scan = in_scanner_rgb(scan)
        masks = [one.mask and open_mask(one.mask, scan.size) for one in self.regions]
        self.proxy = proxy = Proxy(scan, masks, None if losses is None else open_mask(losses, scan.size))
        self.mappings = [
            SavedMapping(proxy, region.lut) if region.lut else FittedMapping(proxy, region, proxy.weights[number])
            for number, region in enumerate(self.regions)
        ]

    def __call__(
        self, pins: PinsLike = (), *, author: str | None = None, note: str | None = None, **controls: float
    ) -> Recoloring:
        """`pins` are added to those of every region. The controls are `strength`, `hue`, `saturation` and `value`.

        `author` and `note` go into the record and the report.
        """
        checked, added, said, tables = Controls(**controls), parse_pins(pins), remarks(author, note), []
        for region, mapping in zip(self.regions, self.mappings, strict=True):
            pinned = replace(region, pins=parse_pins([*region.pins, *added]))
            tables.append(RegionTable(pinned, mapping.fit(pinned.pins), mapping.table(pinned.pins, checked)))
        return Recoloring(self.proxy, tables, checked, said)


def recolor(
    picture: PictureLike,
    reference: References = None,
    *,
    pins: PinsLike = (),
    mask: PictureLike | None = None,
    lut: PathLike | None = None,
    regions: Sequence[Region] = (),
    losses: PictureLike | None = None,
    **controls: Any,
) -> Any:
    """Preview a faded picture in the colours of `reference`, without moving a line.

    An array or a tensor, or a batch of them, gives the same kind back. A path or a PIL picture gives a PIL picture,
    which holds 8 bits. For 16 bits from a file, or a huge one, use `Recolorer(...)().save(path)`.
    """

    def apply(source: PictureLike, reference: References, mask: PictureLike | None) -> Any:
        recolorer = Recolorer(source, reference, pins=pins, mask=mask, lut=lut, regions=regions, losses=losses)
        like = recolorer.proxy.picture
        return same_kind(source, recolorer((), **controls).strips(), like, like.size)

    return map_pictures(apply, picture, reference, mask)
