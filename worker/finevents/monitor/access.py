"""Who may see the page: this machine's own browser, or whoever has the token."""

import base64
import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def guard(app: ASGIApp, token: str | None) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = _refusal(Headers(scope=scope), token) or app
        await answer(scope, receive, send_with_headers)

    return guarded


def _refusal(headers: Headers, token: str | None) -> Response | None:
    if token:
        if secrets.compare_digest(_offered(headers.get("authorization", "")), token.encode()):
            return None
        challenge = {"WWW-Authenticate": 'Basic realm="finevents", charset="UTF-8"'}
        return PlainTextResponse("Give the token as the password.", 401, challenge)
    # Any web site can point its own name at 127.0.0.1, but the browser still sends that name.
    if _LOOPBACK.fullmatch(headers.get("host", "")):
        return None
    return PlainTextResponse("Without a token, the monitor answers only as localhost.", 403)


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.encode("latin-1").partition(b" ")
    if scheme.lower() != b"basic":
        return value
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""
