"""What every decoder does, and how libvips does it."""

import threading
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pyvips

from mogao.errors import MogaoError
from mogao.media import vips
from mogao.media.exif import parse_exif
from mogao.media.profiles import ColorTags

_this_thread = threading.local()


@dataclass(frozen=True, eq=False)
class Decoder:
    """A file's picture as it is stored: in any colour mode, not yet upright, with alpha, if any, as its last band."""

    path: Path

    def pixels(self, reduction: float = 1) -> pyvips.Image:
        """For one pass from top to bottom. A decoder may shrink a picture that will be `reduction` times smaller."""
        return vips.load(self.path)

    def header(self) -> pyvips.Image:
        """An image with the picture's size, bands, type and metadata. Its pixels are never read."""
        return self.pixels()

    def color_tags(self, header: pyvips.Image) -> ColorTags:
        return ColorTags(vips.field(header, "icc-profile-data"), exif=vips.field(header, "exif-data"))

    def exif(self, header: pyvips.Image) -> Mapping[int, Any]:
        return parse_exif(vips.field(header, "exif-data"))

    def recover(self, error: MogaoError) -> "Decoder":
        """After a failure, a decoder that gets past it without loss. Raises the error if there is none."""
        raise error


class WholeDecoder(Decoder):
    """For a library that decodes all at once. Each thread keeps its latest picture, since painting reads it twice."""

    def decode(self) -> pyvips.Image:
        raise NotImplementedError

    def pixels(self, reduction: float = 1) -> pyvips.Image:
        if self not in getattr(_this_thread, "decoded", ()):
            _this_thread.decoded = WeakKeyDictionary()
            _this_thread.decoded[self] = self.decode()
        return _this_thread.decoded[self]


def open_file(path: Path) -> Decoder:
    if vips.count_frames(path) > 1:
        raise several_frames(path)
    return Decoder(path)


def several_frames(path: Path) -> MogaoError:
    return MogaoError(f"{path} has several pages or frames; save each as a picture, or an animation as GIF or MP4")


def raw_file(path: Path) -> MogaoError:
    return MogaoError(f"cannot read {path}: it is a camera's raw file; develop it, and save it as TIFF or JPEG")


def warn_of_other_pictures(path: Path, count: int) -> None:
    warnings.warn(f"{path} holds {count} pictures, and only the main one is read", stacklevel=2)
