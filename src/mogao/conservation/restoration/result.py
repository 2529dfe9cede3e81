"""A restoration that is ready to be seen or saved."""

import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch

from mogao.conservation.restoration.filling import fill_neutral, fill_paint
from mogao.conservation.restoration.options import Options
from mogao.conservation.restoration.overview import Overview
from mogao.conservation.restoration.progress import counted, part
from mogao.conservation.restoration.report import report_html
from mogao.conservation.restoration.scan import Scan
from mogao.conservation.restoration.trust import trusted_distance
from mogao.conservation.restoration.wall import INTACT, LOST, Wall
from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.media import checksum, formats, profiles, provenance, vips
from mogao.media.masks import Mask
from mogao.media.pictures import Picture, PictureFile
from mogao.media.reports import report_path
from mogao.media.writing import write_picture
from mogao.storage import PathLike, Progress, check_suffix, file_hash, protect_inputs


class Restoration:
    """The losses are filled once, on first use. No method overwrites a file that it was made from."""

    def __init__(self, scan: Scan, mask: Mask | None, options: Options, remarks: Mapping[str, str]) -> None:
        self._scan, self._mask, self._options, self._remarks = scan, mask, options, remarks
        self._wall: Wall | None = None
        self._filling = Lock()

    def strips(self, progress: Progress | None = None) -> vips.Strips:
        """Like the picture's own strips, but filled."""
        pixels = self._filled(part(progress, 0, 0.8)).pixels
        return ((box[0].start, pixels[box]) for box in counted(pixels.bands(), part(progress, 0.8, 1)))

    def invented(self) -> np.ndarray:
        """bool [height, width], true on every pixel that was filled."""
        return np.concatenate([state == LOST for _, state in self._filled().state.strips()])

    @torch_defaults()
    def preview(self, progress: Progress | None = None) -> np.ndarray:
        """uint8 [h, w, 3|4] in sRGB, at most 1280 pixels a side."""
        return Overview.of(self._filled(progress), self._scan.picture.profile).pixels

    def record(self, pyramid: bool = False) -> dict[str, Any]:
        """What the output says of itself."""
        scan, is_found = self._scan, self._mask is None
        return provenance.record(
            provenance.PAINTED,
            input=scan.picture.fingerprint,
            invented="the losses that Mogao found" if is_found else "the losses in the mask",
            mask=self._mask and self._mask.picture.fingerprint,
            references=[reference.fingerprint for reference in scan.references],
            weights=None if self._options.fill == "neutral" else file_hash(scan.model),
            detector=file_hash(scan.detector) if is_found else None,
            settings={"fill": self._options.fill}
            | ({"sensitivity": float(self._options.sensitivity)} if is_found else {}),
            pyramid=pyramid,
            **self._remarks,
        )

    def save(self, path: PathLike, pyramid: bool = False, progress: Progress | None = None) -> None:
        """Stream the picture to a file, with its depth, profile and record."""
        picture = self._scan.picture
        self._protect(path)
        kind = formats.output_format(path, picture.size, pyramid)
        write_picture(path, self.strips(progress), picture, xmp=self.record(pyramid), pyramid=pyramid)
        if kind not in (formats.PNG, formats.TIFF):
            warnings.warn(f"{kind.name} alters intact pixels a little; a .tif or .png keeps them exactly", stacklevel=2)

    def save_mask(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the filled pixels in white. A file that someone may have corrected is replaced only if asked."""
        self._protect(mask_path(path))
        if not overwrite:
            check_mask_replaceable(path)
        picture = self._scan.picture
        like = Picture(
            name=picture.name,
            width=picture.width,
            height=picture.height,
            dtype=np.dtype(np.uint8),
            has_alpha=False,
            space=profiles.Space(),
            dpi=picture.dpi,
        )
        write_picture(path, self._filled().mask_strips(), like, xmp=provenance.abridged(self.record()))

    @torch_defaults()
    @torch.inference_mode()
    def report(self) -> str:
        """One HTML page: before and after, every invented pixel, how far the fill can be trusted, and the sources."""
        scan, wall = self._scan, self._filled()
        overview = Overview.of(wall, scan.picture.profile)
        reach = None if self._options.fill == "neutral" else trusted_distance(overview, scan)
        return report_html(scan.picture, wall, overview, reach, self._sources(), self.record())

    def save_report(self, path: PathLike) -> None:
        self._protect(report_path(path))
        page = self.report()
        with checksum.sealed(path) as temporary:
            temporary.write_text(page, encoding="utf-8", errors="replace")

    @torch_defaults()
    @torch.inference_mode()
    def _filled(self, progress: Progress | None = None) -> Wall:
        with self._filling:
            if self._wall is None:
                found = 0.45 if self._mask is None else 0
                wall = self._read(part(progress, 0, found), part(progress, found, found + 0.15))
                filling = part(progress, found + 0.15, 1)
                if wall.counts[LOST] and self._options.fill == "neutral":
                    fill_neutral(wall, filling)
                elif wall.counts[LOST]:
                    fill_paint(wall, self._scan.inpainter(wall), filling, hatch=self._options.fill == "hatch")
                self._wall = wall
        return self._wall

    def _read(self, finding: Progress, reading: Progress) -> Wall:
        picture, mask = self._scan.picture, self._mask
        if mask is None:
            losses = self._scan.proposed_losses(self._options.sensitivity, finding)
        else:
            losses = _white_parts(mask, picture.size)
        wall = Wall.read(picture, losses, reading)
        if wall.counts[LOST] and not wall.counts[INTACT]:
            cause = f"{mask.picture.name}: this mask is white" if mask else f"{picture.name} looks damaged"
            raise MogaoError(f"{cause} all over, so there is no paint to fill from")
        if not wall.counts[LOST] and mask is None:
            warnings.warn(f"{picture.name}: no damage was found; try a higher sensitivity, or a mask", stacklevel=2)
        return wall

    def _sources(self) -> list[tuple[str, Picture]]:
        masks = [("Mask", self._mask.picture)] if self._mask else []
        return [("Picture", self._scan.picture), *masks, *(("Reference", each) for each in self._scan.references)]

    def _protect(self, output: PathLike) -> None:
        files = [picture.path for _, picture in self._sources() if isinstance(picture, PictureFile)]
        protect_inputs([*files, self._scan.model, self._scan.detector], [output])


def _white_parts(mask: Mask, size: vips.Size) -> Iterator[np.ndarray]:
    """Whatever is nearer to white than to black. The mask itself warns if it is black all over."""
    strongest = 0.0
    for top, weight in mask.strips(size):
        strongest = max(strongest, weight.max())
        if top + len(weight) == size[1] and 0.02 <= strongest < 0.5:
            warnings.warn(f"{mask.picture.name}: this mask is too dark to mark a loss; make those white", stacklevel=2)
        yield weight >= 0.5


def mask_path(path: PathLike) -> Path:
    return check_suffix(path, "mask", ".png", ".tif", ".tiff")


def check_mask_replaceable(path: PathLike) -> None:
    if os.path.isfile(path) and not checksum.is_unchanged(path):  # noqa: PTH113 (Path.is_file raises for some names)
        raise MogaoError(f"{path} may hold corrections by hand; give it as the mask, move it, or ask to --overwrite")
