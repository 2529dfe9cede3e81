"""A page's mask as one file, which the preview, the download and the command all read."""

import re
import secrets
from functools import lru_cache
from itertools import repeat

import numpy as np
from PIL import Image

from mogao.media.masks import open_mask
from mogao.storage import file_hash
from mogao.studio.uploads import Upload


@lru_cache(maxsize=4)
def flatten_mask(photo: Upload, loaded: Upload | None, strokes: Upload | None, inverted: bool) -> Upload | None:
    """`strokes` lie over `loaded`: white where they add to it, black where they erase, and clear elsewhere.

    The result is as fine as the finer of the two. It is named after its contents, so that a browser never saves a
    new mask under another name while the command reads the old one.
    """
    layers = [layer for layer in (loaded, strokes) if layer]
    if not layers or not (strokes or inverted):
        return loaded
    size = max((open_mask(layer.picture, photo.picture.size).picture.size for layer in layers), key=max)
    below = open_mask(loaded.picture).strips(size) if loaded else repeat((0, np.float32(0)))
    above = strokes.picture.strips(size, "linear") if strokes else repeat((0, None))
    rows = []
    for (_, weights), (_, paint) in zip(below, above, strict=False):
        levels = 255 * weights
        if paint is not None:
            opacity = paint[..., 3] / np.float32(255) if paint.shape[2] == 4 else 1
            levels = levels + opacity * (paint[..., 0] - levels)
        rows.append(np.rint(255 - levels if inverted else levels).astype(np.uint8))
    mask = Upload(photo.path.with_name(f"{secrets.token_hex(8)}.png"), "", is_drawn=True)
    Image.fromarray(np.concatenate(rows)).save(mask.path, compress_level=1)
    mask.digest = file_hash(mask.path)
    words = re.findall(r"\w+", photo.stem)[:4]  # A browser would replace some of the other signs.
    mask.name = "-".join([*words, "mask", f"{mask.digest[:6]}.png"])
    return mask
