"""HEIC and AVIF. pi-heif reads the container of both and decodes HEVC, and libvips decodes AV1."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pi_heif
import pyvips

from mogao.media import vips
from mogao.media.decoders.base import Decoder, WholeDecoder, several_frames, warn_of_other_pictures
from mogao.media.formats import check_size
from mogao.media.pillow import color_tags, with_metadata
from mogao.media.profiles import ColorTags


@dataclass(frozen=True, eq=False)
class HeifDecoder(WholeDecoder):
    """Both libraries turn the picture as its container says. The orientation in its EXIF only repeats that."""

    tags: ColorTags

    def header(self) -> pyvips.Image:
        heif = _open(self.path)
        blank = pyvips.Image.black(*heif.size, bands=3 + heif.has_alpha)
        if heif.mode.startswith(("L", "I")):
            blank = blank[2:]
        return with_metadata(blank.cast("ushort" if heif.info["bit_depth"] > 8 else "uchar"), heif.info)

    def decode(self) -> pyvips.Image:
        heif = _open(self.path)
        if heif.mimetype == "image/avif":
            image = vips.load(self.path, unlimited=True).copy_memory()
        else:
            image = vips.from_array(np.atleast_3d(np.array(heif)))  # A copy: the memory dies with `heif`.
        if (bits := heif.info["bit_depth"]) > 8:  # The samples come shifted up, which leaves white a little short.
            image = image | (image >> bits)
        return vips.unpremultiply(image) if heif.premultiplied_alpha else image

    def color_tags(self, header: pyvips.Image) -> ColorTags:
        return self.tags


def open_file(path: Path) -> Decoder:
    heif = _open(path)
    width, height = heif.size
    check_size(path, width, height, whole=True)
    if heif.mimetype.endswith("sequence"):
        raise several_frames(path)
    if len(heif) > 1:  # Such as the other eye's view in a spatial photo.
        warn_of_other_pictures(path, len(heif))
    return HeifDecoder(path, color_tags(heif.info))


def _open(path: Path) -> pi_heif.HeifFile:
    return pi_heif.open_heif(path.read_bytes(), convert_hdr_to_8bit=False)
