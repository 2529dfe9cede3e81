"""A Photoshop file's flattened picture. Pillow's reader lacks 16 bits, and takes a saved selection for alpha."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from psd_tools import PSDImage
from psd_tools.api.utils import EXPECTED_CHANNELS, get_transparency_index, has_transparency
from psd_tools.constants import ColorMode, Compression, Resource

from mogao.errors import MogaoError
from mogao.media import vips
from mogao.media.decoders.base import Decoder, WholeDecoder
from mogao.media.formats import check_size
from mogao.media.pillow import from_pillow, in_mode, with_metadata

_METADATA = {"icc_profile": Resource.ICC_PROFILE, "exif": Resource.EXIF_DATA_1, "xmp": Resource.XMP_METADATA}

logging.getLogger("psd_tools").addHandler(logging.NullHandler())  # It tells of layers, which are not used.


class PsdDecoder(WholeDecoder):
    def decode(self) -> pyvips.Image:
        psd = PSDImage.open(self.path)
        _check(self.path, psd)
        info = {name: psd.image_resources.get_data(resource) for name, resource in _METADATA.items()}
        if resolution := psd.image_resources.get_data(Resource.RESOLUTION_INFO):
            info["dpi"] = resolution.horizontal / 65536, resolution.vertical / 65536
        if psd.color_mode in (ColorMode.BITMAP, ColorMode.INDEXED) and (picture := psd.topil(apply_icc=False)):
            return with_metadata(from_pillow(picture), info)
        return with_metadata(_flattened(psd), info)


def open_file(path: Path) -> Decoder:
    return PsdDecoder(path)


def _check(path: Path, psd: PSDImage) -> None:
    check_size(path, *psd.size, whole=True)
    if not psd.has_preview():
        raise MogaoError(f'cannot read {path}: it has no flattened picture; save it with "Maximize Compatibility"')
    if psd.depth > 16 or psd.color_mode == ColorMode.MULTICHANNEL:
        raise MogaoError(f"cannot read {path}: it is a 32-bit or multichannel document; save it as RGB in 8 or 16 bits")
    stored = psd.low_level.image_data
    if stored.compression == Compression.RLE:  # psd-tools would fill the missing rows with black.
        row_lengths = np.frombuffer(stored.data, f">u{2 * psd.version}", psd.height * psd.channels)
        if row_lengths.nbytes + row_lengths.sum() > len(stored.data):
            raise EOFError("part of its data is missing")


def _flattened(psd: PSDImage) -> pyvips.Image:
    colors, transparent = EXPECTED_CHANNELS[psd.color_mode], has_transparency(psd)
    wanted = [*range(colors), *[max(get_transparency_index(psd), colors)] * transparent]
    planes: Any = psd.low_level.image_data.get_data(psd.low_level.header)
    stored = [np.frombuffer(planes[channel], f">u{psd.depth // 8}") for channel in wanted]
    pixels = np.stack(stored, axis=-1).reshape(psd.height, psd.width, -1)
    image = vips.from_array(pixels.astype(pixels.dtype.char, copy=False))
    white = vips.white(image)
    color, alpha = image[:colors], image[image.bands - 1]
    if transparent and psd.color_mode != ColorMode.LAB:  # The picture is stored as it looks on white.
        color = (white - (white - color) * white / alpha + 0.5).cast(image.format)
    color = color.invert() if psd.color_mode == ColorMode.CMYK else color
    return in_mode(color.bandjoin(alpha) if transparent else color, psd.color_mode.name)
