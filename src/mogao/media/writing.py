"""Writing pictures, strip by strip."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyvips

from mogao.errors import MogaoError
from mogao.media import checksum, formats, patches, provenance, vips
from mogao.media.feed import feed
from mogao.media.pictures import Picture
from mogao.storage import PathLike

_PYRAMID = {"tile": True, "tile_width": 256, "tile_height": 256, "pyramid": True}
_CLASSIC_TIFF_BYTES = 3_900_000_000  # Under 4 GiB, with room for pixels that do not compress.


def write_picture(
    path: PathLike,
    strips: Iterable[tuple[int, np.ndarray]],
    like: Picture,
    size: vips.Size | None = None,
    xmp: Mapping[str, Any] | None = None,
    pyramid: bool = False,
    dpi: int | None = None,
) -> None:
    """Write strips that have the type, channels and colour space of `like.strips(size)`, cut in any way.

    The file is whole or absent. It keeps the profile and rights of `like`, its DPI unless told, and no other metadata.
    `xmp` is a `provenance.record`. `pyramid` asks for a tiled TIFF with every halving of the picture in it.
    """
    size = size or like.size
    kind = formats.output_format(path, size, pyramid)
    if like.dtype.kind == "f":  # Floats are stored in 16 bits.
        strips = ((top, np.rint(pixels.clip(0, 1) * 65535).astype(np.uint16)) for top, pixels in strips)
    bands = 3 + like.has_alpha
    options = kind.options | (_PYRAMID if pyramid else {})
    if kind is formats.TIFF:
        stored = size[0] * size[1] * bands * like.bits / 8 * (4 / 3 if pyramid else 1)
        options["bigtiff"] = stored > _CLASSIC_TIFF_BYTES
    if kind is formats.AVIF and like.has_alpha:
        options["lossless"] = True  # Alpha shares the colours' quality setting.
    packet, tags = provenance.packet(xmp, like.rights), like.rights.tags()
    png_chunk = patches.png_xmp_chunk(packet) if kind is formats.PNG else b""
    blocks = {
        "icc-profile-data": output_profile(like),
        "xmp-data": None if png_chunk else packet,
        "exif-data": like.rights.exif() if tags else None,
    }

    with checksum.sealed(path) as temporary:

        def save(image: pyvips.Image) -> None:
            across, down = output_dpi(like, dpi)
            image = _fitted(image, kind).copy(xres=across / 25.4, yres=down / 25.4)
            for name, block in blocks.items():
                if block:
                    image.set_type(pyvips.GValue.blob_type, name, block)
            with temporary.open("r+b", buffering=0) as file:
                file.seek(len(png_chunk))
                image.write_to_target(pyvips.Target.new_to_descriptor(file.fileno()), kind.suffixes[0], **options)

        try:
            feed((strip for _, strip in strips), size, bands, like.bits, save)
        except pyvips.Error as error:
            raise MogaoError(f"cannot write {path}: {vips.cause(error)}") from error
        if png_chunk:
            patches.insert_png_chunk(temporary, png_chunk)
        if tags and kind is formats.TIFF:
            patches.add_tiff_text(temporary, tags)


def output_profile(like: Picture) -> bytes:
    return like.space.kept or pyvips.Image.profile_load("srgb")


def output_dpi(like: Picture, dpi: int | None) -> tuple[float, float]:
    return (dpi, dpi) if dpi else like.dpi or (72, 72)


def _fitted(image: pyvips.Image, kind: formats.Format) -> pyvips.Image:
    """Without what the format cannot hold."""
    if image.format == "ushort" and kind.bits == 8:
        image = (image / 257 + 0.5).cast("uchar").copy(interpretation="srgb")
    return image.flatten(background=255) if image.bands == 4 and not kind.alpha else image
