"""Reading pictures: a small copy in sRGB to think about, and full-size strips in the picture's own space."""

import hashlib
import re
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyvips

from mogao.errors import MogaoError
from mogao.media import profiles, upright, vips
from mogao.media.alpha import fill_hidden
from mogao.media.decoders import format_of, open_decoder
from mogao.media.decoders.base import Decoder
from mogao.media.decoders.jpeg import JpegDecoder
from mogao.media.exif import exif_dpi
from mogao.media.formats import PICTURE_SUFFIXES, VIDEO_SUFFIXES, check_size
from mogao.media.rights import Rights, read_rights
from mogao.storage import PathLike, check_readable, file_hash

# What the decoders' libraries raise for a file that they cannot read.
_FAILURES = (
    *(pyvips.Error, OSError, EOFError, SyntaxError, RuntimeError, struct.error),
    *(ValueError, LookupError, TypeError, ArithmeticError, AssertionError),
)
_NO_DECODER = re.compile(
    "unsupported(?! marker)|unknown pixel|not (supported|implemented|configured)|no decoding plugin", re.I
)


@dataclass(kw_only=True, eq=False)
class Picture:
    """An upright RGB or RGBA picture, in a file or in memory. `dpi` is (across, down)."""

    name: str
    width: int
    height: int
    dtype: np.dtype
    has_alpha: bool
    space: profiles.Space
    dpi: tuple[float, float] | None = None
    orientation: int = 1

    @property
    def size(self) -> vips.Size:
        return self.width, self.height

    @property
    def bits(self) -> int:
        return 8 if self.dtype == np.uint8 else 16

    @property
    def profile(self) -> bytes | None:
        """The ICC profile of the strips' space, or None for sRGB."""
        return None if self.space.is_srgb else self.space.kept

    @cached_property
    def rights(self) -> Rights:
        return Rights()

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of the file, or of the pixels if there is none."""
        digest = hashlib.sha256(f"{self.size}{self.dtype}".encode())
        for _, strip in self.strips():
            digest.update(strip.data)
        return digest.hexdigest()

    def reduced(self, width: int, height: int) -> np.ndarray:
        """uint8 [height, width, 3|4] in sRGB. Fully transparent pixels take the colour of their visible neighbours."""
        pixels = self._whole((width, height))
        return fill_hidden(profiles.to_8_bits(profiles.to_srgb(pixels, self.profile)))

    def strips(self, size: vips.Size | None = None, kernel: str = "lanczos3") -> vips.Strips:
        """(top, [rows, width, 3|4]) from the top down, of `dtype`, in the space of `profile`. Read only."""
        size = size or self.size
        with _reading(self.name):
            strips = vips.to_strips(self._resized(size, kernel), max(self.size) / max(size))
            strips = ((top, profiles.tone_map(strip, self.space)) for top, strip in strips)
            yield from strips if self.orientation == 1 else upright.turn_strips(strips, self.orientation, size)

    def _whole(self, size: vips.Size) -> np.ndarray:
        if self.width * self.height > 16 * vips.STRIP_PIXELS:  # The threaded way below cannot be interrupted.
            return np.concatenate([strip for _, strip in self.strips(size)])
        with _reading(self.name):
            pixels = vips.to_array(self._resized(size, "lanczos3"))
        return upright.turn(profiles.tone_map(pixels, self.space), self.orientation)

    def _resized(self, size: vips.Size, kernel: str) -> pyvips.Image:
        stored = self._stored(min(self.width / size[0], self.height / size[1]))
        return vips.resize(stored, upright.stored_size(size, self.orientation), kernel)

    def _stored(self, reduction: float) -> pyvips.Image:
        """RGB or RGBA, not yet upright, that is about to be made `reduction` times smaller."""
        raise NotImplementedError


@dataclass(kw_only=True, eq=False)
class PictureFile(Picture):
    """A picture that is decoded for each use, and is held whole only where its format cannot be streamed."""

    decoder: Decoder

    @property
    def path(self) -> Path:
        return self.decoder.path

    @property
    def is_jpeg(self) -> bool:
        return isinstance(self.decoder, JpegDecoder)

    @cached_property
    def rights(self) -> Rights:
        with _reading(self.name):
            header = self.decoder.header()
            return read_rights(header, self.decoder.exif(header))

    @cached_property
    def fingerprint(self) -> str:
        with _reading(self.name):
            return file_hash(self.path)

    def _stored(self, reduction: float) -> pyvips.Image:
        return profiles.to_rgb(self.decoder.pixels(reduction), self.space)

    def strips(self, size: vips.Size | None = None, kernel: str = "lanczos3") -> vips.Strips:
        done, decoder = 0, self.decoder
        try:
            for strip in super().strips(size, kernel):
                yield strip
                done += 1
        except MogaoError as error:
            self._recover(decoder, error)
            yield from islice(super().strips(size, kernel), done, None)

    def _whole(self, size: vips.Size) -> np.ndarray:
        decoder = self.decoder
        try:
            return super()._whole(size)
        except MogaoError as error:
            self._recover(decoder, error)
            return super()._whole(size)

    def _recover(self, failed: Decoder, error: MogaoError) -> None:
        with _reading(self.name):
            self.decoder = failed.recover(error)


def open_picture(path: PathLike) -> PictureFile:
    """Read a file's header, and refuse what cannot be read whole and right."""
    path = Path(path)
    check_readable(path)
    with _reading(str(path)):
        decoder = open_decoder(path)
        header = decoder.header()
        check_size(path, header.width, header.height)
        if header.format not in ("uchar", "ushort") and header.interpretation != "labs":
            raise MogaoError(f"cannot read {path}: its samples are of type {header.format}; save it in 8 or 16 bits")
        space = profiles.space_of(header, decoder.color_tags(header), str(path))
        rgb, dpi = profiles.to_rgb(header, space), _dpi(header, decoder.exif(header))
    orientation = vips.field(header, "orientation")
    orientation = orientation if orientation in range(1, 9) else 1
    width, height = upright.stored_size((header.width, header.height), orientation)
    return PictureFile(
        name=str(path),
        decoder=decoder,
        width=width,
        height=height,
        dtype=np.dtype(np.uint8 if rgb.format == "uchar" else np.uint16),
        has_alpha=rgb.bands == 4,
        space=space,
        dpi=dpi[::-1] if dpi and orientation > 4 else dpi,
        orientation=orientation,
    )


def is_picture(path: PathLike) -> bool:
    """By its ending, or else by its contents."""
    if Path(path).suffix.lower() in PICTURE_SUFFIXES:
        return True
    with suppress(MogaoError):
        check_readable(path)
        return format_of(Path(path)) is not None
    return False


def is_video(path: PathLike) -> bool:
    """By its ending, and for a GIF by whether it moves."""
    suffix = Path(path).suffix.lower()
    if suffix == ".gif":
        with suppress(pyvips.Error):  # `open_picture` will say what is wrong.
            return vips.count_frames(path) > 1
    return suffix in VIDEO_SUFFIXES


def _dpi(header: pyvips.Image, exif: Mapping[int, Any]) -> tuple[float, float] | None:
    """WebP and HEIF have it only in EXIF. One pixel a millimetre is what libvips reads, and writes, for unknown."""
    for dpi in (header.xres * 25.4, header.yres * 25.4), exif_dpi(exif):
        if dpi and all(25.5 < each < 1e6 for each in dpi):
            return dpi
    return None


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Every failure becomes one line with its cause."""
    try:
        yield
    except MogaoError:
        raise
    except _FAILURES as error:
        if isinstance(error, OSError) and error.strerror:
            raise MogaoError(f"cannot read {name}: {error.strerror}") from error
        cause = vips.cause(error) if isinstance(error, pyvips.Error) else " ".join(str(error).split())[:200]
        if _NO_DECODER.search(cause):
            raise MogaoError(f"cannot read {name}: Mogao has no decoder for this kind of file ({cause})") from error
        raise MogaoError(f"cannot read {name}: it is cut off or damaged ({cause})") from error
