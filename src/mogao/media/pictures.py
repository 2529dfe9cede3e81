"""Reading pictures: a small copy in sRGB to think about, and full-size strips in the picture's own space."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import pyvips

from mogao.errors import MogaoError
from mogao.media import profiles, upright, vips
from mogao.media.alpha import fill_hidden
from mogao.media.formats import PICTURE_SUFFIXES, UNREADABLE, VIDEO_SUFFIXES, check_size
from mogao.media.rights import Rights, read_rights
from mogao.storage import PathLike, check_readable, file_hash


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
            yield from strips if self.orientation == 1 else upright.turn_strips(strips, self.orientation, size)

    def _whole(self, size: vips.Size) -> np.ndarray:
        if self.width * self.height > 16 * vips.STRIP_PIXELS:  # The threaded way below cannot be interrupted.
            return np.concatenate([strip for _, strip in self.strips(size)])
        with _reading(self.name):
            return upright.turn(vips.to_array(self._resized(size, "lanczos3")), self.orientation)

    def _resized(self, size: vips.Size, kernel: str) -> pyvips.Image:
        stored = self._stored(min(self.width / size[0], self.height / size[1]))
        return vips.resize(stored, upright.stored_size(size, self.orientation), kernel)

    def _stored(self, reduction: float) -> pyvips.Image:
        """RGB or RGBA, not yet upright, that is about to be made `reduction` times smaller."""
        raise NotImplementedError


@dataclass(kw_only=True, eq=False)
class PictureFile(Picture):
    """A picture that is decoded afresh for each use, and is never held whole."""

    path: Path
    is_jpeg: bool
    heeds_warnings: bool

    @cached_property
    def rights(self) -> Rights:
        with _reading(self.name):
            return read_rights(self.path, vips.load(self.path))

    @cached_property
    def fingerprint(self) -> str:
        with _reading(self.name):
            return file_hash(self.path)

    def _stored(self, reduction: float) -> pyvips.Image:
        # The decoder's own shrinking is a box filter, so a factor of two is left to the better one.
        shrink = next((factor for factor in (8, 4, 2) if self.is_jpeg and reduction >= 2 * factor), None)
        options = {"shrink": shrink} if shrink else {}
        image = vips.load(self.path, "warning" if self.heeds_warnings else "error", **options)
        return profiles.to_rgb(image, self.space)

    def strips(self, size: vips.Size | None = None, kernel: str = "lanczos3") -> vips.Strips:
        done = 0
        try:
            for strip in super().strips(size, kernel):
                yield strip
                done += 1
        except MogaoError as error:
            yield from islice(self._forgiving(error).strips(size, kernel), done, None)

    def _whole(self, size: vips.Size) -> np.ndarray:
        try:
            return super()._whole(size)
        except MogaoError as error:
            return self._forgiving(error)._whole(size)

    def _forgiving(self, error: MogaoError) -> Self:
        """libjpeg has only a warning both for harmless quirks and for lost data, which it fills with grey."""
        if not self.heeds_warnings or re.search("premature end|bad Huffman|bad arithmetic|instead of RST", str(error)):
            raise error
        return replace(self, heeds_warnings=False)


def open_picture(path: PathLike) -> PictureFile:
    """Read a file's header, and refuse what cannot be read whole and right."""
    path = Path(path)
    check_readable(path)
    with _reading(str(path)):
        image = vips.load(path)
        check_size(path, image.width, image.height)
        # libvips says nothing of an animated PNG's later frames, or of a PNG profile that it has dropped.
        png_chunks = _png_chunks(path) if image.get("vips-loader").startswith("png") else set()
        if b"acTL" in png_chunks or _has_more_pages(path, image):
            raise MogaoError(
                f"{path} has several pages or frames; save each as a picture, or an animation as GIF or MP4"
            )
        if image.get_typeof("heif-compression") and image.get("heif-compression") == "hevc":
            raise MogaoError(_unreadable(path, UNREADABLE[".heic"]))
        if image.format not in ("uchar", "ushort") and image.interpretation != "labs":
            raise MogaoError(f"cannot read {path}: its samples are of type {image.format}; save it in 8 or 16 bits")
        space = profiles.space_of(image, str(path), declared=b"iCCP" in png_chunks)
        rgb = profiles.to_rgb(image, space)
    orientation = image.get("orientation") if image.get_typeof("orientation") else 1
    orientation = orientation if 1 <= orientation <= 8 else 1
    width, height = upright.stored_size((image.width, image.height), orientation)
    dpi, is_jpeg = _dpi(image), image.get("vips-loader").startswith("jpeg")
    return PictureFile(
        name=str(path),
        path=path,
        width=width,
        height=height,
        dtype=np.dtype(np.uint8 if rgb.format == "uchar" else np.uint16),
        has_alpha=rgb.bands == 4,
        space=space,
        dpi=dpi[::-1] if dpi and orientation > 4 else dpi,
        orientation=orientation,
        is_jpeg=is_jpeg,
        heeds_warnings=is_jpeg,
    )


def is_picture(path: PathLike) -> bool:
    """By its ending, or else by whether libvips knows it."""
    if Path(path).suffix.lower() in PICTURE_SUFFIXES:
        return True
    with suppress(MogaoError, pyvips.Error):
        check_readable(path)
        return vips.load(path).width > 0
    return False


def is_video(path: PathLike) -> bool:
    """By its ending, and for a GIF by whether it moves."""
    suffix = Path(path).suffix.lower()
    if suffix == ".gif":
        with suppress(pyvips.Error):  # `open_picture` will say what is wrong.
            return _has_more_pages(Path(path), vips.load(path))
    return suffix in VIDEO_SUFFIXES


def _dpi(image: pyvips.Image) -> tuple[float, float] | None:
    if min(image.xres, image.yres) > 1:  # One pixel a millimetre is libvips' word for unknown.
        return image.xres * 25.4, image.yres * 25.4
    with suppress(ValueError, ZeroDivisionError):  # WebP and AVIF have it only in EXIF, as "300/1 (...)".
        across, down, unit = (
            float(Fraction(str(vips.field(image, f"exif-ifd0-{name}")).split()[0]))
            for name in ("XResolution", "YResolution", "ResolutionUnit")
        )
        if min(across, down) > 1:
            return (across * 2.54, down * 2.54) if unit == 3 else (across, down)
    return None


def _png_chunks(path: Path) -> set[bytes]:
    """The names of the chunks before the pixels."""
    names = set()
    with path.open("rb") as file:
        file.seek(8)
        while (head := file.read(8)) and head[4:] != b"IDAT":
            names.add(head[4:])
            file.seek(int.from_bytes(head[:4]) + 4, 1)
    return names


def _has_more_pages(path: Path, image: pyvips.Image) -> bool:
    pages = image.get("n-pages") if image.get_typeof("n-pages") else 1
    if not image.get("vips-loader").startswith("tiff"):
        return pages > 1
    # The levels of a pyramid, and a scanner's thumbnail, are pages too: each at most half the one before.
    for page in range(1, pages):
        previous, image = image, vips.load(path, page=page)
        if max(image.width, image.height) > (max(previous.width, previous.height) + 1) // 2 or not same_shape(
            (image.width, image.height), (previous.width, previous.height)
        ):
            return True
    return False


def same_shape(one: vips.Size, other: vips.Size) -> bool:
    """Whether one size is the other scaled, to within a pixel of the smaller or one per cent."""
    (width, height), (large_width, large_height) = sorted([one, other], key=max)
    scale = max(width, height) / max(large_width, large_height)
    return all(abs(a - b * scale) <= max(1, a / 100) for a, b in [(width, large_width), (height, large_height)])


def _unreadable(name: object, kind: str) -> str:
    return f"cannot read {name}: Mogao has no {kind} decoder; convert it to JPEG, PNG or TIFF"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MogaoError(f"cannot read {name}: {error.strerror or error}") from error
    except pyvips.Error as error:
        if kind := UNREADABLE.get(Path(name).suffix.lower()):
            raise MogaoError(_unreadable(name, kind)) from error
        if "labq" in error.detail:
            raise MogaoError(f"cannot read {name}: it is 8-bit Lab; save it as RGB, or in 16 bits") from error
        if error.message == "unable to load from source":
            raise MogaoError(f"cannot read {name}: it is not a JPEG, PNG, TIFF, WebP, AVIF or GIF picture") from error
        raise MogaoError(f"cannot read {name}: it is cut off or damaged ({vips.cause(error)})") from error
