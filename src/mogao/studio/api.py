"""What the page can ask for."""

import io
import json
from typing import Annotated, Any, Literal
from urllib.parse import quote

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from mogao.errors import MogaoError
from mogao.media.formats import output_format
from mogao.pipelines.stylizer import Stylizer
from mogao.settings import Controls, Settings
from mogao.studio import notes
from mogao.studio.downloads import Downloads
from mogao.studio.uploads import MOST_BYTES, Uploads, check_pixels
from mogao.studio.work import Recolor, Stylize, Work, full_size
from mogao.styles.catalog import BUILT_IN, DEFAULT_STYLE

Share = Annotated[float, Query(ge=0, le=1)]


class Order(BaseModel):
    """All that a page has chosen. Pictures go by the keys of their uploads, and never by a path."""

    model_config = ConfigDict(extra="forbid")

    task: Literal["stylize", "recolor"] = "stylize"
    photo: str
    mask: str | None = None
    style: str = DEFAULT_STYLE
    references: tuple[str, ...] = Field(default=(), max_length=8)
    pins: tuple[Annotated[str, Field(pattern="^[0-9a-f]{6}=[0-9a-f]{6}$")], ...] = ()
    controls: dict[Annotated[str, Field(pattern=f"^({'|'.join(Settings.model_fields)})$")], Any] = {}
    format: Literal["jpg", "png", "tif", "webp", "html", "cube"] = "png"


def routes(stylizer: Stylizer, options: tuple[str, ...], uploads: Uploads, downloads: Downloads) -> APIRouter:
    api = APIRouter(prefix="/api")

    def work_of(order: Order) -> Work:
        photo, mask = uploads[order.photo], uploads[order.mask] if order.mask else None
        if order.task == "recolor":
            references = tuple(uploads[key] for key in order.references)
            return Recolor(photo, mask, references, order.pins, Controls(**order.controls))
        style = order.style if order.style in BUILT_IN else uploads[order.style]
        work = Stylize(stylizer, options, photo, mask, style, Settings(**order.controls))
        check_pixels("the output", work.size)
        return work

    @api.get("/setup")
    async def setup() -> dict[str, Any]:
        defaults = {"stylize": Settings().model_dump(), "recolor": Controls().model_dump()}
        return {"styles": BUILT_IN, "style": DEFAULT_STYLE, "defaults": defaults, "mostBytes": MOST_BYTES}

    @api.post("/uploads")
    async def upload(
        request: Request, name: Annotated[str, Query(max_length=255)], style: bool = False
    ) -> dict[str, Any]:
        key, kept = await uploads.add(name, request.stream(), style)
        return {"key": key, "size": None if style else kept.picture.size, "notes": kept.notes}

    @api.get("/uploads/{key}")
    def small_copy(key: str) -> Response:
        return _shown(uploads[key].small)

    @api.post("/preview")
    def preview(order: Order) -> Response:
        work = work_of(order)
        with notes.collected() as warned:
            response = _shown(work.preview())
        about = {"command": work.command(order.format), "size": work.size, "notes": warned}
        response.headers["Mogao-About"] = quote(json.dumps(about))
        return response

    @api.post("/thumbnail")
    def thumbnail(order: Order) -> Response:
        if not isinstance(work := work_of(order), Stylize):
            raise MogaoError("only a style has a thumbnail")
        return _shown(work.thumbnail())

    @api.post("/loupe")
    def loupe(order: Order, x: Share, y: Share, side: Annotated[int, Query(ge=1, le=1024)]) -> Response:
        pixels = full_size(work_of(order))
        top, left = (
            max(min(round(at * length) - side // 2, length - side), 0)
            for at, length in zip((y, x), pixels.shape[:2], strict=True)
        )
        return _shown(pixels[top : top + side, left : left + side], exact=True)

    @api.post("/downloads")
    async def start_download(order: Order) -> dict[str, str]:
        work = work_of(order)
        if isinstance(work, Stylize) or order.format not in ("html", "cube"):
            output_format(work.file_name(order.format), work.size)
        return {"key": downloads.start(work, order.format)}

    @api.get("/downloads/{key}")
    async def download_progress(key: str) -> dict[str, Any]:
        return {"done": downloads[key].is_done(), "progress": downloads[key].progress}

    @api.get("/downloads/{key}/file")
    async def download_file(key: str) -> FileResponse:
        if not (download := downloads[key]).is_done():
            raise MogaoError("this download is not ready")
        return FileResponse(download.path, filename=download.name)

    @api.delete("/downloads/{key}")
    async def cancel_download(key: str) -> None:
        downloads.discard(key)

    return api


def _shown(pixels: np.ndarray, exact: bool = False) -> Response:
    kind, file = "png" if exact or pixels.shape[2] == 4 else "jpeg", io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=90, subsampling=0, compress_level=0)
    return Response(file.getvalue(), media_type=f"image/{kind}")
