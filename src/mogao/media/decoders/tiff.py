"""TIFF. tifffile reads the tags that libvips does not report: which page is the picture, and which band is alpha."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyvips
from PIL import Image
from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH, TiffImageFile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffFile, TiffPage

from mogao.errors import MogaoError
from mogao.media import vips
from mogao.media.decoders.base import Decoder, WholeDecoder, raw_file, several_frames, warn_of_other_pictures
from mogao.media.formats import MAX_WHOLE_PIXELS, check_size, same_shape
from mogao.media.pillow import from_pillow
from mogao.media.rights import RIGHTS_TAGS

_COMPRESSIONS = {1, 2, 3, 4, 5, 7, 8, 32773, 32946, 50001}  # Those that the manual lists.
_RAW = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_YCBCR_TO_RGB = [[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]]
_MOST_BYTES_AT_ONCE = 8 * MAX_WHOLE_PIXELS

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # What matters of its complaints is raised here.


@dataclass(frozen=True, eq=False)
class TiffDecoder(Decoder):
    page: int
    tiled: bool
    is_ycbcr: bool
    extra_samples: tuple[int, ...]
    tags: dict[int, Any]

    def pixels(self, reduction: float = 1) -> pyvips.Image:
        # libvips leaves a lost tile black unless it fails on warnings, and with strips it would fail on harmless ones.
        image = vips.load(self.path, "warning" if self.tiled else "error", page=self.page, unlimited=True)
        if self.is_ycbcr:  # libvips converts it, and adds a band, only if it is subsampled.
            return image[:3] if image.bands > 3 else ((image - [0, 128, 128]).recomb(_YCBCR_TO_RGB) + 0.5).cast("uchar")
        colors = image.bands - len(self.extra_samples)
        alphas = [image[colors + i] for i, meaning in enumerate(self.extra_samples) if meaning in _ALPHAS]
        return image[:colors].bandjoin(alphas[0]) if alphas else image[:colors]

    def exif(self, header: pyvips.Image) -> Mapping[int, Any]:
        return self.tags


class PillowTiffDecoder(WholeDecoder, TiffDecoder):
    """For some 8-bit kinds that libvips refuses."""

    def decode(self) -> pyvips.Image:
        with TiffImageFile(self.path) as picture:
            picture.seek(self.page)
            # Given its memory, Pillow does not apply its own limit on size, which is below Mogao's.
            picture.im = Image.new(picture.mode, (picture.tag_v2[IMAGEWIDTH], picture.tag_v2[IMAGELENGTH])).im
            return from_pillow(picture)


def open_file(path: Path) -> Decoder:
    with path.open("rb") as file, TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff:
        page = _main_page(path, tiff)
        _check(path, page)
        tags = {int(code): page.tags.valueof(code) for code in RIGHTS_TAGS}
    is_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG
    decoder = PillowTiffDecoder if _needs_pillow(page) else TiffDecoder
    check_size(path, *_size(page), whole=decoder is PillowTiffDecoder)
    return decoder(path, page.index, page.is_tiled, is_ycbcr, page.extrasamples, tags)


def _size(page: TiffPage) -> vips.Size:
    return page.imagewidth, page.imagelength


def _main_page(path: Path, tiff: TiffFile) -> TiffPage:
    """The one page that is neither flagged as a thumbnail, a pyramid's level or a mask, nor looks like a level."""
    flagged: list[TiffPage] = []
    real: list[TiffPage] = []
    for page in tiff.pages:
        assert isinstance(page, TiffPage)
        if page.is_dng or page.photometric in _RAW:
            raise raw_file(path)
        if page.is_reduced or page.is_mask or page.tags.valueof("OldSubfileType") == 2:
            flagged.append(page)
            continue
        if real and (
            max(_size(page)) > (max(_size(real[-1])) + 1) // 2 or not same_shape(_size(page), _size(real[-1]))
        ):
            raise several_frames(path)
        real.append(page)
    if not real and not flagged:
        raise EOFError("it has no page")
    if not real and flagged[0].subifds:  # Raw files begin with a thumbnail, and keep the picture beneath it.
        raise raw_file(path)
    if len(real) > 1:
        warn_of_other_pictures(path, len(real))
    return real[0] if real else max(flagged, key=lambda page: page.imagewidth)


def _check(path: Path, page: TiffPage) -> None:
    def refuse(cause: str) -> MogaoError:
        return MogaoError(f"cannot read {path}: {cause}")

    check_size(path, *_size(page))
    if page.compression not in _COMPRESSIONS:
        name = getattr(page.compression, "name", f"number {page.compression}")
        raise refuse(f"Mogao has no decoder for its compression, {name}; save it with LZW, deflate or none")
    if page.photometric > PHOTOMETRIC.CIELAB:
        name = getattr(page.photometric, "name", f"number {page.photometric}")
        raise refuse(f"Mogao has no decoder for its colour mode, {name}; save it as RGB")
    if page.bitspersample not in (1, 2, 4, 8, 16, 32):
        raise refuse(f"its samples have {page.bitspersample} bits; save it in 8 or 16 bits")
    is_misread = _has_planes(page) and page.photometric not in (PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED)
    if is_misread or (_needs_pillow(page) and page.bitspersample > 8):
        raise refuse("Mogao has no decoder for its layout of planes or tiles; save it interleaved, in strips")
    is_deep_cmyk = page.photometric == PHOTOMETRIC.SEPARATED and page.bitspersample == 16
    if EXTRASAMPLE.ASSOCALPHA in page.extrasamples and (is_deep_cmyk or page.photometric == PHOTOMETRIC.CIELAB):
        raise refuse("Mogao cannot undo premultiplied alpha in Lab or 16-bit CMYK; save it as RGB")
    # libvips reads a tall strip line by line, unless its colours are subsampled or lie in separate planes.
    by_lines = not _has_planes(page) and page.photometric != PHOTOMETRIC.YCBCR
    rows = page.tilelength or min(page.rowsperstrip, 128 if by_lines else page.imagelength)
    if (
        rows * max(page.imagewidth, page.tilewidth) * page.samplesperpixel * page.bitspersample / 8
        > _MOST_BYTES_AT_ONCE
    ):
        limit = f"{_MOST_BYTES_AT_ONCE // 10**9} GB"
        raise refuse(f"a strip or a row of its tiles is over the limit of {limit}; save it in smaller ones")


def _has_planes(page: TiffPage) -> bool:
    return page.planarconfig == PLANARCONFIG.SEPARATE and page.samplesperpixel > 1


def _needs_pillow(page: TiffPage) -> bool:
    """libvips refuses 8-bit Lab, tiles in separate planes, and tiles far larger than their picture."""
    return (
        (page.photometric == PHOTOMETRIC.CIELAB and page.samplesperpixel == 3 and page.bitspersample == 8)
        or (page.is_tiled and _has_planes(page))
        or max(page.tilewidth, page.tilelength) > -(-2 * max(_size(page)) // 256) * 256
    )
