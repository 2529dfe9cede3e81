"""Reading pictures: a small copy in sRGB to think about, and full-size strips in the picture's own space."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyvips

from mogao.errors import MogaoError
from mogao.media import spaces, upright, vips
from mogao.media.alpha import fill_hidden
from mogao.media.formats import UNREADABLE, check_size
from mogao.media.rights import Rights, read_rights
from mogao.storage import PathLike


@dataclass(kw_only=True, eq=False)
class Picture:
    """An upright RGB or RGBA picture, in a file or in memory. `dpi` is (across, down)."""

    name: str
    width: int
    height: int
    dtype: np.dtype
    has_alpha: bool
    space: spaces.Space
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

    def reduced(self, width: int, height: int) -> np.ndarray:
        """uint8 [height, width, 3|4] in sRGB. Fully transparent pixels take the colour of their visible neighbours."""
        pixels = self._whole((width, height))
        return fill_hidden(spaces.to_8_bits(spaces.to_srgb(pixels, self.profile)))

    def strips(self, size: vips.Size | None = None, kernel: str = "lanczos3") -> vips.Strips:
        """(top, [rows, width, 3|4]) from the top down, of `dtype`, in the space of `profile`. Read only."""
        size = size or self.size
        with _reading(self.name):
            strips = vips.to_strips(self._resized(size, kernel))
            yield from strips if self.orientation == 1 else upright.turn_strips(strips, self.orientation, size)

    def _whole(self, size: vips.Size) -> np.ndarray:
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

    @cached_property
    def rights(self) -> Rights:
        with _reading(self.name):
            return read_rights(self.path, vips.load(self.path))

    def _stored(self, reduction: float) -> pyvips.Image:
        # The decoder's own shrinking is a box filter, so a factor of two is left to the better one.
        shrink = next((factor for factor in (8, 4, 2) if self.is_jpeg and reduction >= 2 * factor), None)
        image = vips.load(self.path, shrink=shrink) if shrink else vips.load(self.path)
        return spaces.to_rgb(image, self.space)


def open_picture(path: PathLike) -> PictureFile:
    """Read a file's header, and refuse what cannot be read whole and right."""
    path = Path(path)
    with _reading(str(path)):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise MogaoError(f"cannot read {path}: it is {'a folder' if path.is_dir() else 'not an ordinary file'}")
        with path.open("rb") as file:
            head = file.read(65536)
        if not head:
            raise MogaoError(f"cannot read {path}: the file is empty")
        image = vips.load(path)
        check_size(path, image.width, image.height)
        if _has_more_frames(path, image, head):
            raise MogaoError(f"{path} has several pages or frames; save each as a picture, or an animation as video")
        if image.get_typeof("heif-compression") and image.get("heif-compression") == "hevc":
            raise MogaoError(_unreadable(path, UNREADABLE[".heic"]))
        if image.format not in ("uchar", "ushort") and image.interpretation != "labs":
            raise MogaoError(f"cannot read {path}: its samples are of type {image.format}; save it in 8 or 16 bits")
        space = spaces.space_of(image, str(path))
        rgb = spaces.to_rgb(image, space)
    orientation = image.get("orientation") if image.get_typeof("orientation") else 1
    orientation = orientation if 1 <= orientation <= 8 else 1
    width, height = upright.stored_size((image.width, image.height), orientation)
    dpi = (image.xres * 25.4, image.yres * 25.4)
    return PictureFile(
        name=str(path),
        path=path,
        width=width,
        height=height,
        dtype=np.dtype(np.uint8 if rgb.format == "uchar" else np.uint16),
        has_alpha=rgb.bands == 4,
        space=space,
        dpi=None if min(image.xres, image.yres) <= 1 else (dpi[1], dpi[0]) if orientation > 4 else dpi,
        orientation=orientation,
        is_jpeg=image.get("vips-loader").startswith("jpeg"),
    )


def _has_more_frames(path: Path, image: pyvips.Image, head: bytes) -> bool:
    loader = image.get("vips-loader")
    if loader.startswith("png"):  # libvips does not know of animated PNG, and would give its first frame.
        return b"\0\0\0\x08acTL" in head.partition(b"IDAT")[0]
    pages = image.get("n-pages") if image.get_typeof("n-pages") else 1
    if not loader.startswith("tiff"):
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
        if error.message == "unable to load from source":
            raise MogaoError(f"cannot read {name}: it is not a JPEG, PNG, TIFF, WebP, AVIF or GIF picture") from error
        raise MogaoError(f"cannot read {name}: it is cut off or damaged ({vips.cause(error)})") from error
