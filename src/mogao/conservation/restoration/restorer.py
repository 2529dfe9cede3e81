"""The way in from Python."""

from typing import Any

import numpy as np
import torch

from mogao.conservation.gamut import in_scanner_rgb
from mogao.conservation.regions import References
from mogao.conservation.remarks import remarks
from mogao.conservation.restoration.networks import DETECTION, INPAINTING
from mogao.conservation.restoration.options import SENSITIVITY, Fill, Options
from mogao.conservation.restoration.result import Restoration
from mogao.conservation.restoration.scan import Scan
from mogao.errors import MogaoError
from mogao.kernels.devices import find_device
from mogao.media.arrays import PictureLike, as_picture, same_kind
from mogao.media.masks import open_mask
from mogao.media.tensors import check_batch_mask, map_pictures
from mogao.models.catalog import weights_path
from mogao.storage import PathLike, Progress

MAX_REFERENCES = 64


class Restorer:
    """One damaged picture. `find` proposes a mask, and each call gives a `Restoration` for a mask and a fill.

    `reference` is a picture of intact paint, or a list of them. `model` and `detector` are weights files or training
    runs, to fill and to find damage with in place of the shipped ones.
    """

    def __init__(
        self,
        picture: PictureLike,
        reference: References = None,
        *,
        model: PathLike | None = None,
        detector: PathLike | None = None,
        device: str | torch.device = "cpu",
    ) -> None:
        given: Any = [] if reference is None else reference if isinstance(reference, list | tuple) else [reference]
        if len(given) > MAX_REFERENCES:
            raise MogaoError(f"{len(given)} references are over the limit of {MAX_REFERENCES}")
        filler, finder = weights_path(model or INPAINTING), weights_path(detector or DETECTION)
        references = [as_picture(each) for each in given]
        self.scan = Scan(in_scanner_rgb(as_picture(picture)), references, filler, finder, find_device(device))

    def find(self, sensitivity: float = SENSITIVITY, progress: Progress | None = None) -> np.ndarray:
        """bool [height, width], true on what looks like damage. Only the first call runs the network."""
        return np.concatenate(list(self.scan.proposed_losses(Options(sensitivity=sensitivity).sensitivity, progress)))

    def __call__(
        self,
        mask: PictureLike | None = None,
        *,
        fill: Fill = "paint",
        sensitivity: float = SENSITIVITY,
        author: str | None = None,
        note: str | None = None,
    ) -> Restoration:
        """White in `mask` is lost. With no mask, the losses are those that `find` proposes at this `sensitivity`."""
        losses = None if mask is None else open_mask(mask, self.scan.picture.size)
        return Restoration(self.scan, losses, Options(fill, sensitivity), remarks(author, note))


def restore(
    picture: PictureLike,
    mask: PictureLike | None = None,
    *,
    fill: Fill = "paint",
    sensitivity: float = SENSITIVITY,
    reference: References = None,
    model: PathLike | None = None,
    detector: PathLike | None = None,
    device: str | torch.device = "cpu",
) -> Any:
    """Fill a picture where `mask` is white, or with no mask, wherever it looks damaged. No other pixel changes.

    An array or a tensor, or a batch of them, gives the same kind back. A path or a PIL picture gives a PIL picture,
    which holds 8 bits in sRGB. For 16 bits from a file, or a huge one, use `Restorer(...)(mask).save(path)`.
    """

    def apply(source: PictureLike, mask: PictureLike | None, reference: References) -> Any:
        restorer = Restorer(source, reference, model=model, detector=detector, device=device)
        like = restorer.scan.picture
        return same_kind(source, restorer(mask, fill=fill, sensitivity=sensitivity).strips(), like, like.size)

    check_batch_mask(picture, mask)
    return map_pictures(apply, picture, mask, reference)
