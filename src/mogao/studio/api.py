"""What the page can ask for."""

import io
import json
import shutil
from importlib.metadata import version
from typing import Annotated, Any, Literal
from urllib.parse import quote

import numpy as np
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from PIL import Image
from pydantic import NonNegativeInt, PositiveInt

from mogao.conservation.proxy import summarize_references
from mogao.errors import MogaoError
from mogao.media.formats import LAYERED, WRITABLE, painting_format
from mogao.media.masks import open_mask
from mogao.media.pictures import is_picture
from mogao.media.vips import Size
from mogao.pipelines.stylizer import Stylizer
from mogao.studio import notes
from mogao.studio.commands import Command
from mogao.studio.controls import describe_controls
from mogao.studio.downloads import Downloads
from mogao.studio.full_size import color_at, full_size
from mogao.studio.requests import FORMATS, MOST_REFERENCES, SETTINGS, Work, WorkRequest
from mogao.studio.restoring import Restore, proposed_mask
from mogao.studio.uploads import MOST_BYTES, Upload, Uploads, preview_size
from mogao.studio.work import Stylize, encoded_style
from mogao.styles.catalog import BUILT_IN, DEFAULT_STYLE

Share = Annotated[float, Query(ge=0, le=1)]
_MOST_DETAIL_PIXELS = 2**25
_PROPOSAL_SIDE = 2560
_PICTURES = WRITABLE | LAYERED
_LOSSLESS_SIDE = 512  # The page enlarges a smaller picture so much that JPEG's blocks would show.


def routes(stylizer: Stylizer, options: tuple[str, ...], uploads: Uploads, downloads: Downloads) -> APIRouter:
    api = APIRouter(prefix="/api")

    def work_of(order: WorkRequest) -> Work:
        return order.work(uploads, stylizer, options)

    @api.get("/setup")
    async def setup() -> dict[str, Any]:
        return {
            "identity": [version("mogao"), stylizer.fingerprint, options],  # A page reloads when this changes.
            "styles": BUILT_IN,
            "style": DEFAULT_STYLE,
            "controls": {task: describe_controls(settings) for task, settings in SETTINGS.items()},
            "formats": FORMATS,
            "holds": {suffix[1:]: {"alpha": kind.alpha, "bits": kind.bits} for suffix, kind in _PICTURES.items()},
            "mostBytes": MOST_BYTES,
            "mostReferences": MOST_REFERENCES,
        }

    @api.post("/uploads")
    async def upload(
        request: Request,
        name: Annotated[str, Query(max_length=255)],
        role: Literal["photo", "style", "reference", "mask", "strokes"] = "photo",
        width: PositiveInt | None = None,
        height: PositiveInt | None = None,
    ) -> dict[str, Any]:
        """A file that cannot serve in its role is refused. `width` and `height` are those of a mask's photo."""

        def check(file: Upload) -> dict[str, Any]:
            facts = {}
            if role != "style" or is_picture(file.path):
                facts = {"size": file.picture.size, "alpha": file.picture.has_alpha, "bits": file.picture.bits}
            if role == "style":
                encoded_style(stylizer, file)
            elif role == "reference":
                summarize_references([file.picture])
            elif role != "strokes":
                file.reduced((1, 1))  # Damage shows only when the pixels are read.
            if role == "mask" and width and height:
                open_mask(file.picture, (width, height))
            return facts

        return await uploads.add(name, role, request.stream(), check)

    @api.get("/uploads/{key}")
    def small_copy(key: str, mask: bool = False) -> Response:
        """That of a mask is opaque where the mask is white."""
        file = uploads[key]
        return _veil(file, preview_size(file.picture.size)) if mask else _encoded(file.small)

    @api.post("/proposal")
    def proposal(order: WorkRequest, sensitivity: Share) -> Response:
        """Opaque where the photo looks damaged. Cracks are thin, so it is finer than a preview."""
        photo = uploads[order.photo]
        return _veil(proposed_mask(photo, sensitivity), preview_size(photo.picture.size, _PROPOSAL_SIDE))

    @api.post("/color")
    def color(order: WorkRequest, x: Share, y: Share) -> str:
        return color_at(uploads[order.photo], x, y)

    @api.post("/preview")
    def preview(order: WorkRequest) -> Response:
        with notes.collected() as warned:
            work = work_of(order)
            response = _encoded(work.preview())
        command = Command(work.arguments(order.format))
        about = {"command": command.text, "needsArchive": command.needs_archive, "size": work.size}
        response.headers["Mogao-About"] = quote(json.dumps(about | work.facts | {"notes": [*dict.fromkeys(warned)]}))
        return response

    @api.post("/thumbnail")
    def thumbnail(order: WorkRequest) -> Response:
        if not isinstance(work := work_of(order), Stylize):
            raise MogaoError("only a style has a thumbnail")
        return _encoded(work.thumbnail())

    @api.post("/detail")
    def detail(
        order: WorkRequest,
        left: NonNegativeInt,
        top: NonNegativeInt,
        width: PositiveInt,
        height: PositiveInt,
        shrink: Annotated[int, Query(ge=1, le=1000)] = 1,
        original: bool = False,
    ) -> Response:
        """A part of the download, or of the original, made `shrink` times smaller."""
        pixels = full_size(uploads[order.photo] if original else work_of(order))
        part = pixels[top : top + height, left : left + width]
        if not 0 < part.shape[0] * part.shape[1] <= _MOST_DETAIL_PIXELS * shrink**2:
            raise MogaoError("this part of the picture is empty, or too large to show")
        return _encoded(np.asarray(Image.fromarray(part).reduce(shrink)), exact=shrink == 1)

    @api.post("/downloads")
    async def start_download(
        order: WorkRequest,
        work: Annotated[Work, Depends(work_of)],
        part: Literal["result", "mask", "archive"] = "result",
    ) -> dict[str, str]:
        name, mask = work.file_name(order.format), work.mask
        if part == "archive":
            name, command = work.file_name("zip"), Command(work.arguments(order.format))
            key = downloads.start(name, lambda path, _: command.save_archive(path))
        elif part == "mask":
            if mask is None:
                raise MogaoError("there is no mask to save")
            key = downloads.start(name := mask.name, lambda path, _: shutil.copyfile(mask.path, path))
        elif isinstance(work, Restore) and order.format == "losses":
            key = downloads.start(name, work.save_losses)
        else:
            if f".{order.format}" in _PICTURES:
                painting_format(name, work.size)
            key = downloads.start(name, work.save)
        return {"key": key, "name": name}

    @api.get("/downloads/{key}")
    async def download_progress(key: str) -> dict[str, Any]:
        download = downloads[key]
        return {"done": download.is_done(), "progress": download.progress, "notes": download.notes}

    @api.get("/downloads/{key}/file")
    async def download_file(key: str) -> FileResponse:
        if not (download := downloads[key]).is_done():
            raise MogaoError("this download is not ready")
        return FileResponse(download.path, filename=download.name)

    @api.delete("/downloads/{key}")
    async def discard_download(key: str) -> None:
        downloads.discard(key)

    return api


def _veil(mask: Upload, size: Size) -> Response:
    weights = open_mask(mask.picture).reduced(*size)
    return _encoded(np.rint(255 * weights).astype(np.uint8)[..., None].repeat(4, axis=2))


def _encoded(pixels: np.ndarray, exact: bool = False) -> Response:
    is_lossy = not exact and pixels.shape[2] == 3 and max(pixels.shape) > _LOSSLESS_SIDE
    kind, file = "jpeg" if is_lossy else "png", io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=90, subsampling=0, compress_level=0)
    return Response(file.getvalue(), media_type=f"image/{kind}")
