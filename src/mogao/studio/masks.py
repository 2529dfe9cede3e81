"""A page's mask as one file, which the preview, the download and the command all read."""

import re
import secrets
from functools import lru_cache

import numpy as np
from PIL import Image, ImageOps

from mogao.media.masks import open_mask
from mogao.storage import file_hash
from mogao.studio.uploads import Upload


@lru_cache(maxsize=4)
def flatten_mask(photo: Upload, loaded: Upload | None, strokes: Upload | None, inverted: bool) -> Upload | None:
    """`strokes` lie over `loaded`: white where they add to it, black where they erase, and clear elsewhere.

    The result is as fine as the finer of the two.
    """
    layers = [layer for layer in (loaded, strokes) if layer]
    if not layers or not (strokes or inverted):
        return loaded
    size = max((open_mask(layer.picture, photo.picture.size).picture.size for layer in layers), key=max)
    flat = Image.new("L", size)
    for top, weights in open_mask(loaded.picture).strips(size) if loaded else ():
        flat.paste(Image.fromarray(np.rint(255 * weights).astype(np.uint8)), (0, top))
    for top, pixels in strokes.picture.strips(size, "linear") if strokes else ():
        paint = Image.fromarray(pixels).convert("RGBA")
        flat.paste(paint.getchannel("R"), (0, top), paint)
    return drawn_mask(photo, ImageOps.invert(flat) if inverted else flat)


def drawn_mask(photo: Upload, image: Image.Image) -> Upload:
    """Named after its contents, so that a browser never renames a new mask while the command reads the old one."""
    mask = Upload(photo.path.with_name(f"{secrets.token_hex(8)}.png"), "", is_drawn=True)
    image.save(mask.path, compress_level=1)
    mask.digest = file_hash(mask.path)
    words = re.findall(r"\w+", photo.stem)[:4]  # A browser would replace some of the other signs.
    mask.name = "-".join([*words, "mask", f"{mask.digest[:6]}.png"])
    return mask
