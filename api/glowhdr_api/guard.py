"""Who may call, decided from the headers alone, before any of the body is read."""

import time
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glowhdr.errors import TooLargeError
from glowhdr_api.problems import ProblemError
from glowhdr_jobs.keys import Keys
from glowhdr_jobs.settings import ServiceSettings, is_loopback

COOKIE = "glowhdr_key"
LOCAL_OWNER = "local"
SESSION_PATH = "/v1/session"
# A key is looked up once in this long, and so a revocation takes this long.
KEY_MEMORY_SECONDS = 1
MAX_MASK_BYTES = 16_000_000
FORM_BYTES = 100_000


def max_mask_bytes(settings: ServiceSettings) -> int:
    return min(settings.max_bytes, MAX_MASK_BYTES)


class Guard:
    """Puts the caller's identity in `request.state.owner`; None only at the session's address."""

    def __init__(self, app: ASGIApp, settings: ServiceSettings, keys: Keys) -> None:
        self._app, self._settings, self._keys = app, settings, keys
        self._keys_required = settings.keys_required
        self._known: dict[str, tuple[str, float]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = HTTPConnection(scope)
            if not self._keys_required:
                check_local(request.headers)
            if scope["path"].startswith(("/v1/", "/metrics")):
                check_origin(scope["method"], request.headers, self._settings.cors_origins)
                request.state.owner = await self._owner(request)
                if request.state.owner is None and scope["path"] != SESSION_PATH:
                    raise unauthorized(request)
            if scope["method"] in ("POST", "PUT"):
                receive = self._limited(request, receive)
        await self._app(scope, receive, send)

    async def _owner(self, request: HTTPConnection) -> str | None:
        if not self._keys_required:
            return LOCAL_OWNER
        if not (key := presented_key(request)):
            return None
        known = self._known.get(key)
        if known and time.monotonic() < known[1]:
            return known[0]
        if owner := await run_in_threadpool(self._keys.owner, key):
            self._known[key] = (owner, time.monotonic() + KEY_MEMORY_SECONDS)
        return owner

    def _limited(self, request: HTTPConnection, receive: Receive) -> Receive:
        path, mask_bytes = request.scope["path"], max_mask_bytes(self._settings)
        if path == "/v1/jobs":
            stated, extra = self._settings.max_bytes, mask_bytes + FORM_BYTES
        else:
            stated, extra = (mask_bytes if path.endswith("/mask") else FORM_BYTES), 0
        received = 0

        def check(size: int) -> None:
            if size > stated + extra:
                raise TooLargeError(f"The upload is over the limit of {stated / 1e6:g} MB.")

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        check(int(request.headers.get("content-length", 0)))
        return counted


def presented_key(request: HTTPConnection) -> str | None:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE)


def unauthorized(request: HTTPConnection) -> ProblemError:
    detail = (
        "This API key is unknown, or has been revoked."
        if presented_key(request)
        else "This server needs an API key. Send it as 'Authorization: Bearer KEY'."
    )
    return ProblemError("unauthorized", detail, {"WWW-Authenticate": "Bearer"})


def check_local(headers: Headers) -> None:
    """Without keys, refuse a site that points its own name at loopback, and any proxy."""
    try:
        name = urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        name = ""
    if not is_loopback(name) or "x-forwarded-for" in headers or "forwarded" in headers:
        raise ProblemError(
            "forbidden-host",
            "This server has no API keys, so it answers only direct calls to localhost. "
            "To serve it under another name or behind a proxy, set GLOWHDR_REQUIRE_KEYS=true.",
        )


def check_origin(method: str, headers: Headers, allowed_origins: Collection[str]) -> None:
    """Browsers say where a request comes from. Other clients say nothing, and pass."""
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site in ("same-origin", "none") or (site is None and origin is None):
        return
    if origin is None and method == "GET" and headers.get("sec-fetch-dest") == "document":
        return  # a followed link, whose answer the linking page can't read
    scheme, host = _split(origin or headers.get("referer", ""))
    if f"{scheme}://{host}" in allowed_origins:
        return
    if site is None and host and host in (headers.get("host"), headers.get("x-forwarded-host")):
        return
    raise ProblemError(
        "forbidden-origin",
        "Pages of other sites may call this server only if GLOWHDR_CORS_ORIGINS lists them.",
    )


def _split(url: str) -> tuple[str, str]:
    scheme, _, rest = url.lower().partition("://")
    return scheme, rest.partition("/")[0]
