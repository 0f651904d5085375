"""Render a file once, cache it, and send it with `ETag` and `Range`."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote
from weakref import WeakValueDictionary

from fastapi import Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from glowhdr.export import RENDER_VERSION
from glowhdr_api.context import Services, services_of
from glowhdr_api.problems import ProblemError
from glowhdr_api.rendering import Inputs, render
from glowhdr_jobs.errors import is_out_of_memory
from glowhdr_jobs.job import Job
from glowhdr_jobs.table import mask_sha256

T = TypeVar("T")

# Another release of an encoder may write other bytes, and a resumed download must not mix them.
_WRITERS = (
    "glowhdr",
    "imagecodecs",
    "numpy",
    "opencv-python-headless",
    "OpenEXR",
    "pillow",
    "pyvips",
    "tifffile",
)
_VERSIONS = (RENDER_VERSION, *map(version, _WRITERS))

_rendering: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Rendition:
    """The file that `draw(inputs, target, *args)` writes. `repr(args)` must tell files apart."""

    job: Job
    draw: Callable[..., None]
    args: tuple[object, ...]
    masked: bool = True
    brief: bool = True

    def digest(self, mask_hash: str | None) -> str:
        draw = f"{self.draw.__module__}.{self.draw.__qualname__}"
        recipe = (_VERSIONS, self.job.id, draw, self.args, mask_hash if self.masked else None)
        return hashlib.sha256(repr(recipe).encode()).hexdigest()[:32]

    async def file(self, services: Services) -> Path:
        """Its name is its digest."""
        job, cache = self.job, services.cache
        if cache.use(path := cache.path(job.id, self.digest(job.mask_sha256))):
            return path
        mask = None
        if self.masked and job.mask_sha256:
            mask = await run_in_threadpool(services.backend.table.mask, job.id)
            path = cache.path(job.id, self.digest(mask_sha256(mask)))  # it may have just changed
        lock = _rendering.setdefault(path, asyncio.Lock())
        async with lock:
            if not cache.use(path):
                await self._render(services, Inputs(services.settings, job, mask), path)
        return path

    async def _render(self, services: Services, inputs: Inputs, path: Path) -> None:
        try:
            await services.renderers.run(
                render, self.draw, inputs, path, self.args, topic=self.job.id, brief=self.brief
            )
        except Exception as error:
            await services.own_job(self.job.id, self.job.owner)  # raises if deleted meanwhile
            if isinstance(error, FileNotFoundError):
                detail = "The job's files are missing from the store. Send the photo again."
            elif isinstance(error, BrokenProcessPool) or is_out_of_memory(error):
                detail = "Rendering ran out of memory or time, or crashed."
            else:
                raise
            raise ProblemError("render-failed", detail) from error


async def send_rendered(
    request: Request,
    job: Job,
    draw: Callable[..., None],
    *args: object,
    media_type: str,
    filename: str | None = None,
    masked: bool = True,
    brief: bool = True,
) -> Response:
    rendition = Rendition(job, draw, args, masked, brief)
    if unchanged := not_modified(request, rendition.digest(job.mask_sha256)):
        return unchanged
    path = await _while_connected(request, rendition.file(services_of(request)))
    headers = validators(path.name) | (attachment(filename) if filename else {})
    return _File(path, media_type=media_type, headers=headers)


def validators(digest: str) -> dict[str, str]:
    # The address stays when the mask changes, so a browser has to ask each time.
    return {"ETag": f'"{digest}"', "Cache-Control": "private, no-cache"}


def not_modified(request: Request, digest: str) -> Response | None:
    known = request.headers.get("if-none-match", "")
    if f'"{digest}"' in known or known == "*":
        return Response(status_code=304, headers=validators(digest))
    return None


def attachment(filename: str) -> dict[str, str]:
    """RFC 6266: a plain name for simple clients, and the real one encoded."""
    plain = re.sub(r"[^A-Za-z0-9 ._()+-]", "_", filename)
    real = "" if plain == filename else f"; filename*=UTF-8''{quote(filename, safe='')}"
    return {"Content-Disposition": f'attachment; filename="{plain}"{real}'}


async def _while_connected(request: Request, work: Awaitable[T]) -> T:
    """A caller that leaves gives up its place in the queue."""

    async def departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(departure())
    try:
        await asyncio.wait((working, leaving), return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


class _File(FileResponse):
    """Starlette's, but a wrong range is answered as a problem, not in plain text."""

    chunk_size = 1 << 19

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def checked(message: Message) -> None:
            if message.get("status") == 400:
                raise ProblemError("bad-request", "The Range header can't be read.")
            if message.get("status") == 416:
                whole = _text(message["headers"])["content-range"]
                detail = "The range starts past the file's end."
                raise ProblemError("bad-range", detail, {"Content-Range": whole})
            await send(message)

        try:
            await super().__call__(scope, receive, checked)
        except RuntimeError:
            if await run_in_threadpool(Path(self.path).exists):
                raise
            raise ProblemError("not-found", "The job has just been deleted.") from None


def _text(headers: list[tuple[bytes, bytes]]) -> Mapping[str, str]:
    return {name.decode(): value.decode() for name, value in headers}


def binary(*media_types: str) -> dict[str, Any]:
    """OpenAPI's description of a body that is a file."""
    return {
        "content": {
            kind: {"schema": {"type": "string", "format": "binary"}} for kind in media_types
        }
    }
