"""Every error as RFC 9457 problem details."""

from collections.abc import Mapping
from typing import Any

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from glowhdr.errors import GlowHDRError
from glowhdr_jobs.errors import DiskFullError, is_disk_full
from glowhdr_jobs.logs import cause_of

log = structlog.get_logger()

MEDIA_TYPE = "application/problem+json"
TYPE_PREFIX = "urn:glowhdr:problem:"

CATALOGUE: dict[str, tuple[int, str]] = {
    "bad-request": (400, "The request can't be read"),
    "unauthorized": (401, "An API key is needed"),
    "forbidden-host": (403, "Not served under this name"),
    "forbidden-origin": (403, "Not open to this site"),
    "not-found": (404, "Not found"),
    "no-mask": (404, "The job has no mask"),
    "method-not-allowed": (405, "Method not allowed"),
    "not-finished": (409, "The job has no result"),
    "job-expired": (410, "The job has expired"),
    "too-large": (413, "The file is too large"),
    "unsupported-file": (415, "Not a picture that GlowHDR reads"),
    "already-hdr": (415, "The picture is HDR already"),
    "bad-range": (416, "The range is outside the file"),
    "empty-file": (422, "The file is empty"),
    "damaged-file": (422, "The file is damaged"),
    "invalid-option": (422, "An option is wrong"),
    "invalid-prior": (422, "The prior can't be used"),
    "idempotency-conflict": (422, "The idempotency key was used for another request"),
    "queue-full": (429, "The queue is full"),
    "too-many-jobs": (429, "Too many of your jobs are waiting"),
    "storage-quota": (429, "Your storage is used up"),
    "busy": (429, "Too many files are being rendered"),
    "internal": (500, "Internal error"),
    "render-failed": (500, "The file couldn't be rendered"),
    "worker-lost": (500, "The worker died"),
    "time-limit": (500, "The job took too long"),
    "out-of-memory": (500, "Out of memory"),
    "setup": (500, "The server lacks something"),
    "unavailable": (503, "Part of the service is away"),
    "no-worker": (503, "No worker is running"),
    "disk-full": (507, "The disk is full"),
}

_RETRY_SECONDS = {
    "queue-full": 5,
    "too-many-jobs": 2,
    "storage-quota": 60,
    "busy": 2,
    "unavailable": 2,
    "no-worker": 5,
    "disk-full": 60,
}
_STARLETTE_CODES = {404: "not-found", 405: "method-not-allowed", 413: "too-large"}


class Problem(BaseModel):
    """An error, as in RFC 9457."""

    type: str = Field(description="Stable, for programs.", examples=[f"{TYPE_PREFIX}damaged-file"])
    title: str = Field(examples=["The file is damaged"])
    status: int = Field(examples=[422])
    detail: str = Field(description="The cause, fit to show.", examples=["The file is cut off."])

    @classmethod
    def of(cls, code: str, detail: str) -> "Problem":
        status, title = CATALOGUE.get(code, CATALOGUE["internal"])
        return cls(type=TYPE_PREFIX + code, title=title, status=status, detail=detail)


class ProblemError(Exception):
    def __init__(self, code: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(code, detail)
        self.code, self.detail, self.headers = code, detail, headers


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that may answer with these statuses."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {
            "description": ", ".join(f"`{c}`" for c, (s, _) in CATALOGUE.items() if s == status),
            "content": content,
        }
        for status in statuses
    }


def problem_response(error: Exception) -> JSONResponse:
    known = _translate(error)
    # A detail may quote the request, which needn't be valid text.
    problem = Problem.of(known.code, known.detail.encode(errors="replace").decode())
    headers = dict(known.headers or {})
    if known.code in _RETRY_SECONDS:
        headers["Retry-After"] = str(_RETRY_SECONDS[known.code])
    if problem.status >= 500 and known.code != "internal":
        log.warning("request failed", code=known.code, detail=known.detail, cause=cause_of(error))
    return JSONResponse(problem.model_dump(), problem.status, headers, MEDIA_TYPE)


def _translate(error: Exception) -> ProblemError:
    match error:
        case ProblemError():
            return error
        case GlowHDRError():
            return ProblemError(error.code, str(error))
        case RequestValidationError():
            return _invalid(error)
        case HTTPException():
            code = _STARLETTE_CODES.get(error.status_code, "bad-request")
            return ProblemError(code, error.detail, error.headers)
        case ClientDisconnect():
            return ProblemError("bad-request", "The connection was closed.")
        case _ if is_disk_full(error):
            return _translate(DiskFullError())
    log.error("request crashed", exc_info=error)
    return ProblemError("internal", "The server met an error of its own. Its log has more.")


def _invalid(error: RequestValidationError) -> ProblemError:
    def causes(errors: list[Any]) -> str:
        return " ".join(f"'{e['loc'][1]}': {e['msg']}." for e in errors)

    if in_path := [e for e in error.errors() if e["loc"][0] == "path"]:
        return ProblemError("not-found", f"No such address. {causes(in_path)}")
    return ProblemError("invalid-option", f"Option {causes(list(error.errors()))}")


def handle_problems(app: FastAPI) -> None:
    """Replace FastAPI's own two handlers. `Reporting` answers for all other exceptions."""

    async def respond(_: Request, error: Exception) -> JSONResponse:
        return problem_response(error)

    app.add_exception_handler(HTTPException, respond)
    app.add_exception_handler(RequestValidationError, respond)
