"""Keeps other sites' pages away from the server, and keeps our page from loading or running anything foreign."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel may change it. Any other name could be a foreign site that was made to resolve to us.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = _objection(Headers(scope=scope), scope["path"])
        app = JSONResponse({"error": objection}, 403) if objection else self._app
        await app(scope, receive, send_with_headers)


def _objection(headers: Headers, path: str) -> str | None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return "This server answers only to the hosts 127.0.0.1 and localhost."
    # A browser sends no Origin for an image or a link, but does say whether the site is another.
    is_embedded = path.startswith("/api/") and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if is_embedded or headers.get("origin", f"http://{host}") != f"http://{host}":
        return "This server answers only to its own page."
    return None
