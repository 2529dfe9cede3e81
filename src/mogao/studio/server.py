"""Putting the studio together, and serving it on loopback."""

import mimetypes
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from mogao.errors import MogaoError
from mogao.pipelines.stylizer import Stylizer
from mogao.studio import notes
from mogao.studio.api import routes
from mogao.studio.downloads import Downloads
from mogao.studio.guard import Guard
from mogao.studio.uploads import GoneError, Uploads

_AT_ONCE = 4
_INVALID = RequestValidationError, ValidationError


def listen(port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise MogaoError(f"cannot listen on port {port}: {reason}; choose another with --port") from error
    # asyncio does this only for sockets of its own making, and without it a small answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def studio(stylizer: Stylizer, secret: str, options: tuple[str, ...] = ()) -> Iterator[uvicorn.Server]:
    """A server to `run` on a listener. `options` chose the stylizer, and go into each command that is shown."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and modules then fail to load.
    with TemporaryDirectory(prefix="mogao-") as folder, closing(Downloads(Path(folder))) as downloads, notes.routed():
        app = FastAPI(openapi_url=None, lifespan=_lifespan)
        app.include_router(routes(stylizer, options, Uploads(Path(folder)), downloads))
        app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
        for kind in MogaoError, *_INVALID, OSError, MemoryError, ClientDisconnect, Exception:
            app.add_exception_handler(kind, _explain)
        guarded = Guard(app, secret)
        config = uvicorn.Config(guarded, ws="none", log_config=None, access_log=False, timeout_graceful_shutdown=2)
        yield uvicorn.Server(config)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    current_default_thread_limiter().total_tokens = _AT_ONCE
    yield


async def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, _INVALID):
        first = error.errors()[0]
        return JSONResponse({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 400)
    if isinstance(error, OSError | MemoryError):
        return JSONResponse({"error": getattr(error, "strerror", None) or "there is not enough memory"}, 507)
    if isinstance(error, GoneError):
        return JSONResponse({"error": str(error), "key": error.key}, 410)
    if isinstance(error, MogaoError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": f"Mogao failed with a {type(error).__name__}; its terminal shows more"}, 500)
