"""A photo that turns into a mural from left to right: python examples/fade_in.py PHOTO OUT"""

import sys

import numpy as np
from PIL import Image, ImageOps

import mogao

photo = ImageOps.exif_transpose(Image.open(sys.argv[1]))
ramp = np.linspace(-1, 2, photo.width).clip(0, 1)
mogao.stylize(photo, mask=np.tile(ramp, (photo.height, 1))).save(sys.argv[2])
