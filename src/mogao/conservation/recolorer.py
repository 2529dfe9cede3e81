"""The way in from Python."""

from collections.abc import Sequence
from typing import Any

from mogao.conservation.pins import PinsLike, parse_pins
from mogao.conservation.regions import FittedRegion, Layer, References, Region
from mogao.conservation.result import Recoloring
from mogao.conservation.sampling import Survey
from mogao.errors import MogaoError
from mogao.media.arrays import PictureLike, as_picture, same_kind
from mogao.settings import Controls
from mogao.storage import PathLike


class Recolorer:
    """Fits a picture to its references once. Each call then gives a `Recoloring` for other controls or pins.

    `reference` is a picture or a list of them, and `lut` is a .cube file to apply in its place. `regions` takes the
    place of `reference`, `pins`, `mask` and `lut`, to give each part of the wall its own.
    """

    def __init__(
        self,
        picture: PictureLike,
        reference: References = None,
        *,
        pins: PinsLike = (),
        mask: PictureLike | None = None,
        lut: PathLike | None = None,
        regions: Sequence[Region] = (),
    ) -> None:
        if regions and (parse_pins(pins) or any(part is not None for part in (reference, mask, lut))):
            raise MogaoError("give either regions, or a reference, pins, a mask and a LUT")
        self.survey = Survey(as_picture(picture))
        self.regions = [FittedRegion(self.survey, one) for one in regions or [Region(reference, pins, mask, lut)]]

    def __call__(self, pins: PinsLike = (), **controls: float) -> Recoloring:
        """`pins` are added to those of every region. The controls are `strength`, `hue`, `saturation` and `value`."""
        checked, added = Controls(**controls), parse_pins(pins)
        pinned = [(region, parse_pins([*region.pins, *added])) for region in self.regions]
        return Recoloring(self.survey, [Layer(one, own, one.table(own, checked)) for one, own in pinned], checked)


def recolor(
    picture: PictureLike,
    reference: References = None,
    *,
    pins: PinsLike = (),
    mask: PictureLike | None = None,
    lut: PathLike | None = None,
    regions: Sequence[Region] = (),
    **controls: float,
) -> Any:
    """Preview a faded picture in the colours of `reference`, without moving a line.

    An array gives an array of its own type, and a path or a PIL picture gives a PIL picture, which holds 8 bits.
    For 16 bits from a file, or a huge one, use `Recolorer(...)().save(path)`.
    """
    recolorer = Recolorer(picture, reference, pins=pins, mask=mask, lut=lut, regions=regions)
    like = recolorer.survey.picture
    return same_kind(picture, recolorer((), **controls).strips(), like, like.size)
