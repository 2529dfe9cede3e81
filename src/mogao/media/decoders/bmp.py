"""BMP, by Pillow."""

from pathlib import Path

import pyvips
from PIL.BmpImagePlugin import BmpImageFile

from mogao.media.decoders.base import Decoder, WholeDecoder
from mogao.media.formats import check_size
from mogao.media.pillow import from_pillow


class BmpDecoder(WholeDecoder):
    def decode(self) -> pyvips.Image:
        with BmpImageFile(self.path) as picture:
            check_size(self.path, *picture.size, whole=True)
            return from_pillow(picture)


def open_file(path: Path) -> Decoder:
    return BmpDecoder(path)
