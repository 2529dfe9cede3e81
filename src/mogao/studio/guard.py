"""Who may ask, and how much they may send."""

from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mogao.studio.uploads import MOST_BYTES

_MOST_JSON = 2**16
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass
class Guard:
    """Middleware that judges a request by its headers, before any of its body is read."""

    app: ASGIApp
    secret: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(scope["path"], Headers(scope=scope), self.secret) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)


def _refusal(path: str, headers: Headers, secret: str) -> JSONResponse | None:
    host = headers.get("host", "")
    # Any site can point a name of its own at 127.0.0.1, or send a form there.
    if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
        return JSONResponse({"error": "the studio answers only at 127.0.0.1 and localhost"}, 403)
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return JSONResponse({"error": "the studio answers only its own page"}, 403)
    # A cookie would not do: a browser sends it to every port, and so to the servers of other users.
    given = headers.get("authorization", "").encode()
    if path.startswith("/api") and not compare_digest(given, f"Bearer {secret}".encode()):
        return JSONResponse({"error": "open the whole address that mogao studio printed"}, 401)
    if "transfer-encoding" in headers:
        return JSONResponse({"error": "a request must state its length"}, 411)
    limit = MOST_BYTES if path == "/api/uploads" else _MOST_JSON
    if int(headers.get("content-length", 0)) > limit:
        return JSONResponse({"error": f"this is over the studio's limit of {limit:,} bytes"}, 413)
    return None
