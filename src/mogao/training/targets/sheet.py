"""A contact sheet of labels, to check them by eye."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from mogao.models.network import CLASSES
from mogao.storage import atomic
from mogao.training.targets.faces import OUTLINES
from mogao.training.targets.labelling import read_photo
from mogao.training.targets.labels import Labels

_CELL, _LEGEND, _ACROSS = 400, 28, 2
_COLORS = "silver skyblue darkgreen yellowgreen royalblue saddlebrown tan red darkorange pink black darkviolet"
_PALETTE = np.array([ImageColor.getrgb(name) for name in _COLORS.split()], np.uint8)


def save_sheet(path: Path, photos: Sequence[Path], folder: Path) -> None:
    """Each photo with its masks' borders and its faces, and beside it its classes. Missing labels are left out."""
    sheet = Image.new("RGB", (2 * _CELL * _ACROSS, _LEGEND + _CELL * -(-len(photos) // _ACROSS)), "white")
    draw = ImageDraw.Draw(sheet)
    for index, (name, color) in enumerate(zip(CLASSES, _COLORS.split(), strict=True)):
        draw.rectangle((4 + 130 * index, 4, 24 + 130 * index, 24), color)
        draw.text((30 + 130 * index, 4), name, "black", font_size=16)
    for index, photo in enumerate(photos):
        row, column = divmod(index, _ACROSS)
        for side, panel in enumerate(_panels(photo, folder)):
            sheet.paste(panel, (_CELL * (2 * column + side), _LEGEND + _CELL * row))
    with atomic(path) as temporary:
        sheet.save(temporary)


def _panels(path: Path, folder: Path) -> list[Image.Image]:
    labels, photo = Labels(path, folder), Image.fromarray(read_photo(path))
    scale = (_CELL - 4) / max(photo.size)
    pixels = np.array(photo.resize((round(photo.width * scale), round(photo.height * scale))))
    shape, masks = pixels.shape[:2], labels.masks.select() if labels.has(["masks"]) else None
    outlined = pixels // 2 + 127
    if masks:
        outlined = (outlined * (1.5 - 2.5 * masks.contours(shape)[..., None]).clip(0, 1)).astype(np.uint8)
    panels = [Image.fromarray(outlined)]
    for face in labels.faces() if labels.has(["faces"]) else []:
        for loop in (loop for part in OUTLINES for loop in face.outlines(part)):
            ImageDraw.Draw(panels[0]).polygon((loop * shape[::-1]).ravel().tolist(), outline="red")
    if labels.has(["classes"]):
        panels.append(Image.fromarray(pixels // 4 + _PALETTE[labels.classes(shape, masks).argmax(0)] // 4 * 3))
    return panels
